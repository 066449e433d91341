(** What weak duality gives for any pair of problems, and the gap between the lecture's. *)

Require Import Definitions Gram.

Section Pair.
Context {A B : Type} (P : A -> program) (D : B -> program).

Definition is_dual :=
  (forall a, goal (P a) = Minimise) /\ (forall b, goal (D b) = Maximise) /\
  forall a b, feasible (P a) -> feasible (D b) -> objective (D b) <= objective (P a).

Definition no_gap a b := feasible (P a) /\ feasible (D b) /\ objective (P a) = objective (D b).

Lemma no_gap_optimal a b : is_dual -> no_gap a b -> optimal P a /\ optimal D b.
Proof.
  intros (Hmin & Hmax & Hweak) (Ha & Hb & Hequal). unfold optimal, no_better.
  rewrite Hmin, Hmax. repeat split; try easy; intros rival Hrival.
  - rewrite Hequal. auto.
  - rewrite <- Hequal. auto.
Qed.

(** One pair without a gap shows that every optimal pair has none. *)
Lemma optimal_no_gap a0 b0 a b :
  is_dual -> no_gap a0 b0 -> optimal P a -> optimal D b -> no_gap a b.
Proof.
  intros (Hmin & Hmax & Hweak) (Ha0 & Hb0 & Hequal) [Ha Hleast] [Hb Hmost].
  specialize (Hleast a0 Ha0). specialize (Hmost b0 Hb0). specialize (Hweak a b Ha Hb).
  unfold no_better in *. rewrite Hmin in Hleast. rewrite Hmax in Hmost. repeat split; (easy || lra).
Qed.

End Pair.

Lemma dot_weights n D alpha X y w :
  dot D w (weights n alpha X y) = \sum_(i < n) alpha i * y i * dot D w (X i).
Proof. apply (dot_combination n D (fun i => alpha i * y i)). Qed.

Lemma dual_objective_by_weights n D alpha X y (v := weights n alpha X y) :
  dual_objective n alpha y (linear_kernel D X X) = \sum_(i < n) alpha i - dot D v v / 2.
Proof.
  change v with (combination n (fun i => alpha i * y i) X). now rewrite <- form_of_features.
Qed.

(** The gap identity. Each part is at least 0 at feasible points, and the last is 0. *)
Lemma gap_identity n D X y C w b xi alpha (h := minus w (weights n alpha X y)) :
  soft_objective n D w xi C - dual_objective n alpha y (linear_kernel D X X) =
  dot D h h / 2 + \sum_(i < n) alpha i * relaxed_residual D w b xi X y i
  + \sum_(i < n) (C - alpha i) * slack_residual xi i - b * imbalance n alpha y.
Proof.
  unfold h. rewrite dual_objective_by_weights, square_minus.
  change (soft_objective n D w xi C) with (dot D w w / 2 + C * (\sum_(i < n) xi i)).
  enough (dot D w (weights n alpha X y) + b * imbalance n alpha y + C * (\sum_(i < n) xi i)
          - \sum_(i < n) alpha i
          = \sum_(i < n) alpha i * relaxed_residual D w b xi X y i
          + \sum_(i < n) (C - alpha i) * slack_residual xi i) by lra.
  rewrite dot_weights. unfold imbalance. termwise i Hi.
  unfold relaxed_residual, slack_residual, dot. ring.
Qed.
