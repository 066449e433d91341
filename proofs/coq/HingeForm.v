(** The hinge form (34) is the soft margin with its slack chosen as well as it can be. *)

Require Import Definitions SoftMargin.

Section HingeForm.
Variables (n D : nat) (X : matrix) (y : vector) (lam : R).
Hypothesis Hlam : 0 < lam.

Notation C := (cost_of_lambda lam).
Notation P := (soft_primal n D X y C).
Notation H := (hinge_form n D X y lam).

Lemma cost_positive : 0 < C.
Proof. apply Rdiv_lt_0_compat; lra. Qed.

Lemma at_least_slack w b : objective (P (w, b, least_slack D X y w b)) = C * objective (H (w, b)).
Proof.
  simpl. unfold hinge_objective, least_slack, hinge_loss, margin, discriminant, cost_of_lambda.
  field. lra.
Qed.

Lemma at_any_slack w b xi :
  feasible (P (w, b, xi)) -> C * objective (H (w, b)) <= objective (P (w, b, xi)).
Proof.
  intros [Hrelaxed Hsign]. rewrite <- at_least_slack.
  apply Rplus_le_compat_l, Rmult_le_compat_l, sum_le; [apply Rlt_le, cost_positive|].
  intros i Hi. specialize (Hrelaxed i Hi). specialize (Hsign i Hi).
  unfold least_slack, hinge_loss, margin, discriminant. apply Rmax_lub; lra.
Qed.

Lemma hinge_is_least_over_slack w b :
  (forall xi, feasible (P (w, b, xi)) -> C * objective (H (w, b)) <= objective (P (w, b, xi))) /\
  (exists xi, feasible (P (w, b, xi)) /\ objective (P (w, b, xi)) = C * objective (H (w, b))).
Proof.
  split; [apply at_any_slack|]. eexists. split; [apply least_slack_feasible | apply at_least_slack].
Qed.

Lemma hinge_same_optima w b : optimal H (w, b) <-> exists xi, optimal P (w, b, xi).
Proof.
  pose proof cost_positive as HC. split.
  - intros [_ Hbest]. exists (least_slack D X y w b). split; [apply least_slack_feasible|].
    intros [[v c] xi] Hrival%at_any_slack. specialize (Hbest (v, c) I).
    change (objective (H (w, b)) <= objective (H (v, c))) in Hbest.
    change (objective (P (w, b, least_slack D X y w b)) <= objective (P (v, c, xi))).
    rewrite at_least_slack. nra.
  - intros (xi & Hours%at_any_slack & Hbest). split; [easy|]. intros [v c] _.
    specialize (Hbest _ (least_slack_feasible n D X y C v c)).
    change (objective (P (w, b, xi)) <= objective (P (v, c, least_slack D X y v c))) in Hbest.
    change (objective (H (w, b)) <= objective (H (v, c))).
    rewrite at_least_slack in Hbest. nra.
Qed.

End HingeForm.
