(** The soft margin: its dual has a maximum, and that maximum leads to a point of KKT. *)

Require Import Definitions Duality Limits Classical.

(** If no F of the first kind exceeds one of the second, some b lies between the two kinds. *)
Lemma separating_number n (below above : nat -> Prop) (F : vector) :
  (\all_(i < n) \all_(j < n) below i -> above j -> F i <= F j) ->
  exists b, \all_(i < n) (below i -> F i <= b) /\ (above i -> b <= F i).
Proof.
  induction n; intros H; [exists 0; lia|]. destruct IHn as [b Hb]; [auto|].
  destruct (classic ((below n /\ b < F n) \/ (above n /\ F n < b))) as [Hmove | Hstay].
  - exists (F n). intros i Hi. destruct (Nat.eq_dec i n) as [->|]; [split; lra|].
    destruct (Hb i) as [Hlow Hhigh]; [lia|].
    destruct Hmove as [[Hn Hlt] | [Hn Hlt]]; split; intros Hkind; auto.
    + specialize (Hlow Hkind). lra.
    + specialize (Hhigh Hkind). lra.
  - exists b. intros i Hi. destruct (Nat.eq_dec i n) as [->|]; [|apply Hb; lia].
    split; intros; apply Rnot_lt_le; tauto.
Qed.

Section SoftMargin.
Variables (n D : nat) (X : matrix) (y : vector) (C : R).

Notation P := (soft_primal n D X y C).
Notation Dual := (soft_dual n D X y C).
Notation w_of alpha := (weights n alpha X y).

Definition least_slack w b := hinge_loss (margin y (discriminant D w b X)).

Lemma least_slack_feasible w b : feasible (P (w, b, least_slack w b)).
Proof.
  split; intros i _; unfold least_slack, hinge_loss, margin, discriminant, Rmax;
    destruct Rle_dec; lra.
Qed.

Lemma in_box alpha : feasible (Dual alpha) -> \all_(i < n) 0 <= alpha i <= C.
Proof. intros (Hlow & Hhigh & _) i Hi. specialize (Hlow i Hi). specialize (Hhigh i Hi). lra. Qed.

(** * Weak duality, and no gap exactly at KKT *)

Section Feasible.
Variables (w : vector) (b : R) (xi alpha : vector).
Hypothesis (Hprimal : feasible (P (w, b, xi))) (Hdual : feasible (Dual alpha)).

Let h := minus w (w_of alpha).
Let first i := alpha i * relaxed_residual D w b xi X y i.
Let second i := (C - alpha i) * slack_residual xi i.

Lemma soft_gap :
  objective (P (w, b, xi)) - objective (Dual alpha) = dot D h h / 2 + sum n first + sum n second.
Proof.
  etransitivity; [apply (gap_identity n D X y C w b xi alpha)|].
  replace (imbalance n alpha y) with 0 by (symmetry; apply Hdual). fold h first second. ring.
Qed.

Lemma products_nonneg : (\all_(i < n) 0 <= first i) /\ (\all_(i < n) 0 <= second i).
Proof.
  split; intros i Hi; apply Rmult_le_pos; apply Rge_le; first [now apply Hdual | now apply Hprimal].
Qed.

Lemma soft_weak_duality : objective (Dual alpha) <= objective (P (w, b, xi)).
Proof.
  destruct products_nonneg as [Hfirst%sum_nonneg Hsecond%sum_nonneg].
  pose proof soft_gap. pose proof (dot_nonneg D h). lra.
Qed.

Lemma zero_gap_iff :
  objective (P (w, b, xi)) = objective (Dual alpha) <->
  (\all_(l < D) w l = w_of alpha l) /\ (\all_(i < n) first i = 0) /\ (\all_(i < n) second i = 0).
Proof.
  pose proof soft_gap as Hgap. split.
  - intros Hequal. destruct products_nonneg as [Hfirst Hsecond]. pose proof (dot_nonneg D h).
    pose proof (sum_nonneg _ _ Hfirst). pose proof (sum_nonneg _ _ Hsecond).
    repeat split; [|apply zero_terms; (easy || lra) ..].
    intros l Hl. apply Rminus_diag_uniq, (dot_zero D h); [lra | easy].
  - intros (Hw & Hfirst & Hsecond). unfold dot in Hgap. rewrite !sum_zero in Hgap; try easy; [lra|].
    intros l Hl. unfold h, minus. rewrite Hw by easy. ring.
Qed.

End Feasible.

Lemma soft_is_dual : is_dual P Dual.
Proof.
  repeat split; [now intros [[w b] xi]|]. intros [[w b] xi] alpha. apply soft_weak_duality.
Qed.

Lemma soft_kkt_iff_no_gap w b xi alpha :
  soft_kkt n D X y C w b xi alpha <-> no_gap P Dual (w, b, xi) alpha.
Proof. pose proof (zero_gap_iff w b xi alpha). unfold soft_kkt, no_gap. tauto. Qed.

(** * A point of KKT exists *)

Hypothesis (Hy : are_signs n y) (HC : 0 < C).

Lemma dual_has_maximum : exists alpha, optimal Dual alpha.
Proof.
  apply (maximum_exists n C (fun a => feasible (Dual a)) (fun a => objective (Dual a)) in_box).
  - exists (fun _ => 0). repeat split; intros; try lra. apply sum_zero. intros. ring.
  - eexists. intros alpha. apply soft_weak_duality, (least_slack_feasible y 0).
  - intros u p Hu Hlimit. split; [repeat split|].
    + intros i Hi. apply (limit_nonneg (fun m => u m i)); [auto | intros m; now apply Hu].
    + intros i Hi. apply (limit_nonneg (fun m => C - u m i)); [polynomial_limit|].
      intros m. now apply Hu.
    + apply (limit_zero (fun m => imbalance n (u m) y)); [|apply Hu].
      unfold imbalance. polynomial_limit.
    + simpl. unfold Rdiv. polynomial_limit.
Qed.

Section AtTheMaximum.
Variable alpha : vector.
Hypothesis Hbest : optimal Dual alpha.

(** The b that would put point i on its margin, as in (21). *)
Let kink i := y i - dot D (w_of alpha) (X i).

(** alpha * y at point i has room to move by t. *)
Let can_move i t := 0 <= alpha i + t * y i <= C.
Let can_rise i := (y i = 1 /\ alpha i < C) \/ (y i = -1 /\ 0 < alpha i).
Let can_fall i := (y i = 1 /\ 0 < alpha i) \/ (y i = -1 /\ alpha i < C).

(** Move t of alpha * y from point j to point i. That keeps (29). *)
Let moved i j t k := alpha k + t * y k * (delta i k - delta j k).

Lemma moved_sum i j t f : (i < n)%nat -> (j < n)%nat ->
  \sum_(k < n) moved i j t k * y k * f k = \sum_(k < n) alpha k * y k * f k + t * (f i - f j).
Proof.
  intros Hi Hj. rewrite <- (sum_delta n i f Hi), <- (sum_delta n j f Hj). termwise k Hk.
  unfold moved. destruct (Hy k Hk) as [-> | ->]; ring.
Qed.

Lemma moved_feasible i j t : (i < n)%nat -> (j < n)%nat -> i <> j ->
  can_move i t -> can_move j (- t) -> feasible (Dual (moved i j t)).
Proof.
  intros Hi Hj Hne Hup Hdown. unfold can_move in *. destruct Hbest as [Hfeasible _].
  assert (Hbox : \all_(k < n) 0 <= moved i j t k <= C).
  { intros k Hk. pose proof (in_box alpha Hfeasible k Hk). unfold moved, delta.
    do 2 destruct Nat.eq_dec; subst; (easy || lra). }
  repeat split; [intros k Hk; specialize (Hbox k Hk); lra ..|].
  destruct Hfeasible as (_ & _ & Hbalance). pose proof (moved_sum i j t (fun _ => 1) Hi Hj) as H.
  cbv beta in H. rewrite <- !(sum_times n 1) in H. lra.
Qed.

Lemma moved_objective i j t (d := minus (X i) (X j)) : (i < n)%nat -> (j < n)%nat ->
  objective (Dual (moved i j t)) =
  objective (Dual alpha) + t * (kink i - kink j) - t * t * dot D d d / 2.
Proof.
  intros Hi Hj.
  change (objective (Dual ?a)) with (dual_objective n a y (linear_kernel D X X)).
  rewrite !dual_objective_by_weights.
  replace (\sum_(k < n) moved i j t k) with (\sum_(k < n) alpha k + t * (y i - y j)).
  2:{ rewrite <- (sum_delta n i y Hi), <- (sum_delta n j y Hj). termwise k Hk. unfold moved. ring. }
  replace (dot D (w_of (moved i j t)) (w_of (moved i j t))) with (dot D (w_of alpha) (w_of alpha)
    + 2 * t * (dot D (w_of alpha) (X i) - dot D (w_of alpha) (X j)) + t * t * dot D d d).
  2:{ unfold dot. termwise l Hl. unfold weights, d, minus.
      rewrite (moved_sum i j t (fun k => X k l)) by easy. ring. }
  unfold kink. lra.
Qed.

(** Otherwise a short enough move from j to i would raise the dual objective. *)
Lemma kinks_in_order : \all_(i < n) \all_(j < n) can_rise i -> can_fall j -> kink i <= kink j.
Proof.
  intros i Hi j Hj Hrise Hfall. destruct (Nat.eq_dec i j) as [-> | Hne]; [lra|].
  apply Rnot_lt_le. intros Hslope.
  pose proof (in_box alpha (proj1 Hbest) i Hi). pose proof (in_box alpha (proj1 Hbest) j Hj).
  assert (exists s, 0 < s /\ forall t, 0 < t <= s -> can_move i t) as (up & Hup & Hmove_i).
  { unfold can_move. destruct Hrise as [[-> ?] | [-> ?]];
      [exists (C - alpha i) | exists (alpha i)]; split; intros; lra. }
  assert (exists s, 0 < s /\ forall t, 0 < t <= s -> can_move j (- t)) as (down & Hdown & Hmove_j).
  { unfold can_move. destruct Hfall as [[-> ?] | [-> ?]];
      [exists (alpha j) | exists (C - alpha j)]; split; intros; lra. }
  pose proof (dot_nonneg D (minus (X i) (X j))) as Hbend. set (bend := dot D _ _) in Hbend.
  set (short := (kink i - kink j) / (bend + 1)).
  assert (Hshort : short * (bend + 1) = kink i - kink j) by (unfold short; field; lra).
  assert (exists t, 0 < t /\ t <= short /\ t <= up /\ t <= down) as (t & Ht).
  { exists (Rmin short (Rmin up down)). unfold Rmin. repeat destruct Rle_dec; nra. }
  assert (Hfeasible : feasible (Dual (moved i j t))).
  { apply moved_feasible; [easy .. | apply Hmove_i; lra | apply Hmove_j; lra]. }
  apply Hbest in Hfeasible.
  change (objective (Dual (moved i j t)) <= objective (Dual alpha)) in Hfeasible.
  rewrite moved_objective in Hfeasible by easy. fold bend in Hfeasible.
  assert (0 < kink i - kink j - t * bend / 2) by nra. nra.
Qed.

Lemma kkt_at_the_maximum :
  exists b, soft_kkt n D X y C (w_of alpha) b (least_slack (w_of alpha) b) alpha.
Proof.
  destruct (separating_number n can_rise can_fall kink kinks_in_order) as [b Hb]. exists b.
  set (u := margin y (discriminant D (w_of alpha) b X)).
  assert (Hcases : \all_(i < n) (alpha i < C -> 1 <= u i) /\ (0 < alpha i -> u i <= 1)).
  { intros i Hi. specialize (Hb i Hi). change (u i) with (y i * (dot D (w_of alpha) (X i) + b)).
    unfold can_rise, can_fall, kink in Hb. destruct (Hy i Hi) as [E|E]; rewrite E in *; lra. }
  split; [easy|]. split; [apply least_slack_feasible|]. split; [apply Hbest|].
  change (least_slack (w_of alpha) b) with (fun i => Rmax (1 - u i) 0).
  change (relaxed_residual D (w_of alpha) b ?xi X y) with (fun i => u i - 1 + xi i).
  unfold slack_residual, Rmax.
  split; intros i Hi; pose proof (in_box alpha (proj1 Hbest) i Hi); specialize (Hcases i Hi);
    destruct Rle_dec; apply Rmult_eq_0_compat; lra.
Qed.

End AtTheMaximum.

Lemma soft_no_gap_exists : exists w b xi alpha, no_gap P Dual (w, b, xi) alpha.
Proof.
  destruct dual_has_maximum as [alpha Hbest]. destruct (kkt_at_the_maximum alpha Hbest) as [b Hkkt].
  apply soft_kkt_iff_no_gap in Hkkt. eauto.
Qed.

(** * The theorems *)

Lemma soft_strong_duality : exists w b xi alpha,
  optimal P (w, b, xi) /\ optimal Dual alpha /\ objective (P (w, b, xi)) = objective (Dual alpha).
Proof.
  destruct soft_no_gap_exists as (w & b & xi & alpha & H). exists w, b, xi, alpha.
  pose proof (no_gap_optimal _ _ _ _ soft_is_dual H). unfold no_gap in H. tauto.
Qed.

Lemma soft_optimal_iff_kkt w b xi alpha :
  optimal P (w, b, xi) /\ optimal Dual alpha <-> soft_kkt n D X y C w b xi alpha.
Proof.
  rewrite soft_kkt_iff_no_gap. split; [|apply no_gap_optimal, soft_is_dual].
  destruct soft_no_gap_exists as (w0 & b0 & xi0 & alpha0 & H). intros [Hprimal Hdual].
  exact (optimal_no_gap _ _ _ _ _ _ soft_is_dual H Hprimal Hdual).
Qed.

Lemma soft_w_unique w b xi w' b' xi' :
  optimal P (w, b, xi) -> optimal P (w', b', xi') -> \all_(l < D) w l = w' l.
Proof.
  intros H H' l Hl. destruct dual_has_maximum as [alpha Hbest].
  destruct (proj1 (soft_optimal_iff_kkt _ _ _ _) (conj H Hbest)) as [Hw _].
  destruct (proj1 (soft_optimal_iff_kkt _ _ _ _) (conj H' Hbest)) as [Hw' _].
  now rewrite Hw, Hw'.
Qed.

End SoftMargin.
