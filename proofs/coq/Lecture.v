(** The optimum of a certificate for the soft or the hard margin is the lecture's. *)

Require Import Certificate Duality SoftMargin GeneralForm.

Lemma least_is_glb {A} (P : A -> program) a : (forall b, goal (P b) = Minimise) ->
  optimal P a -> is_glb (values P) (objective (P a)).
Proof.
  intros Hgoal [Ha Hbest]. split.
  - intros t (b & Hb%Hbest & E). unfold no_better in Hb. rewrite Hgoal in Hb. lra.
  - intros t H. apply H. exists a. split; [easy | ring].
Qed.

Section Lecture.
Variables (n : nat) (y : qvector) (C : Q) (rows : nat -> nat) (s : space) (D : nat) (phi : matrix).

Let p kind := {| shape := lecture_form kind n y C; row := rows; data := s |}.
Let F kind := form_of (p kind).
Notation Y := (real_vector y).

Lemma lecture_surplus kind w u k : surplus (F kind) D phi w u k = margin_residual D w (u O) phi Y k.
Proof.
  unfold surplus, term_surplus, discriminant, margin_residual, offset_of. simpl.
  unfold real_matrix, real_vector. rewrite real_integer. ring.
Qed.

Lemma lecture_prices kind u : dot (offsets (F kind)) u (total (F kind)) = 0.
Proof. unfold dot. simpl. unfold real_vector. rewrite real_integer. ring. Qed.

Lemma soft_objective_is_primal w u : objective (primal (F Hinge) D phi (w, u)) =
  objective (soft_primal n D phi Y (Q2R C) (w, u O, least_slack D phi Y w (u O))).
Proof.
  cbn [primal objective]. rewrite primal_by_terms, lecture_prices, Rplus_0_r. simpl. f_equal.
  termwise k Hk. rewrite lecture_surplus. unfold payment. simpl.
  unfold least_slack, hinge_loss, margin, discriminant, margin_residual. do 2 f_equal. ring.
Qed.

Lemma soft_optimum w b xi : 0 <= Q2R C -> optimal (soft_primal n D phi Y (Q2R C)) (w, b, xi) ->
  is_glb (values (primal (F Hinge) D phi)) (objective (soft_primal n D phi Y (Q2R C) (w, b, xi))).
Proof.
  intros HC [[Hrelaxed Hsign] Hbest].
  assert (Hlower : forall v u, objective (soft_primal n D phi Y (Q2R C) (w, b, xi))
                               <= objective (primal (F Hinge) D phi (v, u))).
  { intros v u. rewrite soft_objective_is_primal.
    apply (Hbest _ (least_slack_feasible n _ _ _ _ v _)). }
  replace (objective _) with (objective (primal (F Hinge) D phi (w, fun _ => b))) in Hlower |- *.
  - apply least_is_glb; [now intros [? ?]|]. split; [easy|]. intros [v u] _. apply Hlower.
  - apply Rle_antisym, Hlower. rewrite soft_objective_is_primal.
    apply Rplus_le_compat_l, Rmult_le_compat_l, sum_le; [easy|]. intros i Hi.
    specialize (Hrelaxed i Hi). specialize (Hsign i Hi).
    unfold least_slack, hinge_loss, margin, discriminant. apply Rmax_lub; lra.
Qed.

Lemma hard_optimum w b : optimal (hard_primal n D phi Y) (w, b) ->
  is_glb (values (primal (F Hard) D phi)) (objective (hard_primal n D phi Y (w, b))).
Proof.
  intros [Hfeasible Hbest].
  assert (Hvalue : forall v u, objective (primal (F Hard) D phi (v, u)) = dot D v v / 2).
  { intros v u. cbn [primal objective]. unfold primal_value. rewrite lecture_prices.
    apply Rplus_0_r. }
  change (objective _) with (dot D w w / 2). rewrite <- (Hvalue w (fun _ => b)).
  apply least_is_glb; [now intros [? ?]|]. split.
  - intros _ k Hk. rewrite lecture_surplus. now apply Rge_le, Hfeasible.
  - intros [v u] Hrival. unfold no_better. rewrite !Hvalue. apply (Hbest (v, u O)). intros k Hk.
    apply Rle_ge. specialize (Hrival eq_refl k Hk). now rewrite lecture_surplus in Hrival.
Qed.

Lemma one_optimum kind v low high : is_plain s -> features_of (p kind) D phi ->
  is_glb (values (primal (F kind) D phi)) v -> optima_between (p kind :: nil) 1 low high ->
  Q2R low <= v <= Q2R high.
Proof.
  intros Hplain Hphi Hv [_ H]. specialize (H (v :: nil)). rewrite real_integer in H. simpl in H.
  rewrite Rplus_0_r, Rmult_1_l in H. apply H. repeat constructor. unfold is_optimum. simpl.
  destruct s as [? ? [?|] | | | |]; try easy; now exists D, phi.
Qed.

End Lecture.
