(** The hard margin on separable data is the soft margin at a large enough C. *)

Require Import Definitions Duality SoftMargin.

Lemma positive_floor n f : (\all_(i < n) 0 < f i) -> exists m, 0 < m /\ \all_(i < n) m <= f i.
Proof.
  induction n; intros H; [exists 1; split; [lra | lia]|].
  destruct IHn as (m & Hm & Hbelow); [auto|]. exists (Rmin m (f n)).
  split; [apply Rmin_pos; auto|]. intros i Hi. destruct (Nat.eq_dec i n) as [->|]; [apply Rmin_r|].
  eapply Rle_trans; [apply Rmin_l | apply Hbelow; lia].
Qed.

Section HardMargin.
Variables (n D : nat) (X : matrix) (y : vector).

Notation P := (hard_primal n D X y).
Notation Dual := (hard_dual n D X y).
Notation no_slack := (fun _ : nat => 0).

Lemma separable_iff_feasible : separable n D X y <-> exists w b, feasible (P (w, b)).
Proof.
  split; intros (w & b & H).
  - destruct (positive_floor _ _ H) as (m & Hm & Hbelow).
    exists (fun l => / m * w l), (/ m * b). intros i Hi. specialize (Hbelow i Hi).
    rewrite (sum_ext _ _ (fun l => / m * (w l * X i l))), <- sum_scale by (intros; ring).
    unfold margin, discriminant in Hbelow.
    apply Rle_ge, (Rmult_le_reg_l m); [easy|]. field_simplify; lra.
  - exists w, b. intros i Hi. specialize (H i Hi). unfold margin, discriminant. lra.
Qed.

(** * A feasible pair is one of the soft margin, with no slack *)

Lemma no_slack_feasible C w b :
  feasible (P (w, b)) -> feasible (soft_primal n D X y C (w, b, no_slack)).
Proof. intros H. split; intros i Hi; specialize (H i Hi); lra. Qed.

Lemma no_slack_objective C w b :
  objective (soft_primal n D X y C (w, b, no_slack)) = objective (P (w, b)).
Proof. simpl. rewrite (sum_zero n) by easy. ring. Qed.

Lemma capped_feasible alpha :
  feasible (Dual alpha) -> feasible (soft_dual n D X y (sum n alpha) alpha).
Proof.
  intros [Hsign Hbalance]. repeat split; try easy. intros i Hi.
  enough (alpha i <= sum n alpha) by lra. apply term_below_sum; auto using Rge_le.
Qed.

Lemma hard_is_dual : is_dual P Dual.
Proof.
  repeat split; [now intros [w b]|]. intros [w b] alpha Hprimal Hdual.
  rewrite <- (no_slack_objective (sum n alpha)).
  apply soft_weak_duality; [now apply no_slack_feasible | now apply capped_feasible].
Qed.

Lemma hard_kkt_iff_no_gap w b alpha : hard_kkt n D X y w b alpha <-> no_gap P Dual (w, b) alpha.
Proof.
  enough (feasible (P (w, b)) -> feasible (Dual alpha) ->
    objective (P (w, b)) = objective (Dual alpha) <->
    (\all_(l < D) w l = weights n alpha X y l) /\
    (\all_(i < n) complementarity D w b alpha X y i = 0)) as H.
  { unfold hard_kkt, no_gap, imbalance, multiplier_residual, margin_residual. simpl in *. tauto. }
  intros Hprimal Hdual. rewrite <- (no_slack_objective (sum n alpha)).
  etransitivity; [apply zero_gap_iff; [now apply no_slack_feasible | now apply capped_feasible]|].
  unfold relaxed_residual, complementarity, slack_residual.
  split; intros [Hw H]; repeat split; try easy; intros i Hi.
  - rewrite <- (proj1 H i Hi). ring.
  - rewrite Rplus_0_r. now apply H.
  - ring.
Qed.

(** * At a large C, no multiplier reaches the cap, and so there is no slack *)

Hypothesis Hy : are_signs n y.

Lemma hard_no_gap_exists : separable n D X y -> exists w b alpha, no_gap P Dual (w, b) alpha.
Proof.
  intros (w0 & b0 & Hstart)%separable_iff_feasible. pose proof (dot_nonneg D w0) as Hnorm.
  set (C := dot D w0 w0 + 1). assert (HC : 0 < C) by (unfold C; lra).
  destruct (soft_no_gap_exists n D X y C Hy HC) as (w & b & xi & alpha & Hgap).
  destruct (proj2 (soft_kkt_iff_no_gap _ _ _ _ _ _ _ _ _) Hgap) as (Hw & _ & _ & _ & Hsecond).
  destruct Hgap as (Hprimal & Hdual & Hequal).
  assert (Htotal : sum n alpha < C).
  { apply (no_slack_feasible C) in Hstart.
    pose proof (soft_weak_duality _ _ _ _ _ _ _ _ _ Hstart Hdual) as Hweak.
    rewrite no_slack_objective in Hweak.
    change (objective (soft_dual _ _ _ _ _ _))
      with (dual_objective n alpha y (linear_kernel D X X)) in *.
    rewrite dual_objective_by_weights, <- (dot_ext D w _ w _ Hw Hw) in *.
    assert (0 <= \sum_(i < n) xi i) by (apply sum_nonneg; intros; now apply Rge_le, Hprimal).
    simpl in Hequal, Hweak. fold (dot D w w) (dot D w0 w0) in Hequal, Hweak.
    change (sum n alpha) with (\sum_(i < n) alpha i). unfold C in *. nra. }
  assert (Hslack : \all_(i < n) xi i = 0).
  { intros i Hi. specialize (Hsecond i Hi). unfold slack_residual in Hsecond.
    enough (alpha i <= sum n alpha) by nra.
    apply term_below_sum; [apply (in_box _ _ _ _ _ _ Hdual) | easy]. }
  exists w, b, alpha. split; [|split; [split; apply Hdual|]].
  - intros i Hi. pose proof (proj1 Hprimal i Hi) as H. rewrite Hslack in H by easy. lra.
  - etransitivity; [|apply Hequal]. simpl. rewrite (sum_zero n) by easy. ring.
Qed.

(** * The theorems *)

Lemma hard_strong_duality : separable n D X y -> exists w b alpha,
  optimal P (w, b) /\ optimal Dual alpha /\ objective (P (w, b)) = objective (Dual alpha).
Proof.
  intros (w & b & alpha & H)%hard_no_gap_exists. exists w, b, alpha.
  pose proof (no_gap_optimal _ _ _ _ hard_is_dual H). unfold no_gap in H. tauto.
Qed.

Lemma optimal_separable w b : optimal P (w, b) -> separable n D X y.
Proof. intros [H _]. apply separable_iff_feasible. eauto. Qed.

Lemma hard_optimal_iff_kkt w b alpha :
  optimal P (w, b) /\ optimal Dual alpha <-> hard_kkt n D X y w b alpha.
Proof.
  rewrite hard_kkt_iff_no_gap. split; [|apply no_gap_optimal, hard_is_dual]. intros [Hprimal Hdual].
  destruct (hard_no_gap_exists (optimal_separable w b Hprimal)) as (w0 & b0 & alpha0 & H).
  exact (optimal_no_gap _ _ _ _ _ _ hard_is_dual H Hprimal Hdual).
Qed.

Lemma hard_w_unique w b w' b' : optimal P (w, b) -> optimal P (w', b') -> \all_(l < D) w l = w' l.
Proof.
  intros H H' l Hl.
  destruct (hard_strong_duality (optimal_separable w b H)) as (w0 & b0 & alpha & _ & Hbest & _).
  destruct (proj1 (hard_optimal_iff_kkt _ _ _) (conj H Hbest)) as [Hw _].
  destruct (proj1 (hard_optimal_iff_kkt _ _ _) (conj H' Hbest)) as [Hw' _].
  now rewrite Hw, Hw'.
Qed.

End HardMargin.
