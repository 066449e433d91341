(** What a pass of the rule kkt guarantees: once for any loss and penalty, and then for each. *)

Require Import Definitions GeneralForm ClassicalChoice FunctionalExtensionality.

Lemma absolute_between x bound : Rabs x <= bound <-> - bound <= x <= bound.
Proof. unfold Rabs. destruct Rcase_abs; lra. Qed.

Lemma close_on_the_ball D w w' m z radius ease :
  norm D (minus w w') * radius <= ease -> norm D (minus z m) <= radius ->
  Rabs (dot D w z - (dot D w' z + dot D (minus w w') m)) <= ease.
Proof.
  intros Hclose Hball. pose proof (cauchy_schwarz D (minus w w') (minus z m)) as H.
  rewrite dot_comm, dot_minus, !(dot_comm D _ (minus w w')), (dot_minus D w w' z) in H.
  assert (0 <= norm D (minus w w')) by apply sqrt_pos.
  replace (dot D w z - _) with (dot D w z - dot D w' z - dot D (minus w w') m) by ring. nra.
Qed.

(** * Any loss and any penalty *)

Lemma slopes_give_optimum F D phi L penalty w u alpha : meets_totals F alpha ->
  loss_slopes (terms F) L (surplus F D phi w u) alpha ->
  penalty_slopes D penalty w (weights (terms F) alpha phi (sign F)) ->
  optimal (any_primal L penalty D phi F) (w, u).
Proof.
  intros Htotals [Hpermitted Hloss] Hpenalty. split; [easy|]. intros [v c] Hrival%Hloss.
  specialize (Hpenalty v). rewrite dot_minus in Hpenalty.
  rewrite dot_comm, dot_minus, !(dot_comm _ _ alpha) in Hrival. unfold dot in Hrival.
  rewrite !priced_surplus in Hrival by easy. unfold no_better. simpl. lra.
Qed.

Lemma any_guarantee F D phi L penalty w u alpha w' m radius ease :
  are_signs (terms F) (sign F) -> within F D phi m radius -> meets_totals F alpha ->
  eased_slopes (terms F) L (surplus F D phi w u) ease alpha ->
  penalty_slopes D penalty w' (weights (terms F) alpha phi (sign F)) ->
  norm D (minus w w') * radius <= ease ->
  nearly_optimal (any_primal L penalty D phi) F D phi w u ease.
Proof.
  intros Hsigns Hball Htotals (e & He & Hloss) Hpenalty Hclose.
  set (u' g := u g + dot D (minus w w') (m g)).
  assert (Hnear :
    \all_(k < terms F) Rabs (surplus F D phi w u k - surplus F D phi w' u' k) <= ease).
  { intros k Hk. pose proof (close_on_the_ball D w w' _ _ _ _ Hclose (Hball k Hk)) as H.
    replace (dot D (minus w w') _) with (offset_of F u' k - offset_of F u k) in H
      by (rewrite dot_combination; unfold offset_of, u'; termwise g Hg; ring).
    rewrite absolute_between in *. unfold surplus, term_surplus, discriminant, dot in *.
    destruct (Hsigns k Hk) as [-> | ->]; lra. }
  exists w', u', (fun k => target F k + surplus F D phi w' u' k - e k). split; [easy|]. split.
  - intros k Hk. specialize (Hnear k Hk). specialize (He k Hk). rewrite absolute_between in *. lra.
  - apply (slopes_give_optimum (with_targets F _) D phi L penalty w' u' alpha);
      [exact Htotals | | exact Hpenalty].
    replace (surplus (with_targets _ _) D phi w' u') with e; [exact Hloss|].
    apply functional_extensionality. intros k.
    unfold surplus, term_surplus, offset_of. simpl. ring.
Qed.

(** * The losses that each term pays on its own *)

Lemma logistic_tangent e r : ln (1 + exp (- e)) - (r - e) / (1 + exp e) <= ln (1 + exp (- r)).
Proof.
  pose proof (exp_pos e). pose proof (exp_pos (- e)). set (q := / (1 + exp e)).
  assert (Hq : q * (1 + exp e) = 1) by (unfold q; field; lra).
  pose proof (entropy_below_loss q r ltac:(nra)) as Hbound. unfold entropy in Hbound.
  assert (Hrest : ln (1 - q) = - ln (1 + exp (- e))).
  { rewrite <- ln_Rinv by lra. f_equal. unfold q. rewrite exp_Ropp. field. lra. }
  replace (ln q) with (ln (1 - q) + - e) in Hbound; [unfold Rdiv; fold q; rewrite Hrest in *; lra|].
  rewrite <- (ln_exp (- e)), <- ln_mult by nra. f_equal. unfold q. rewrite exp_Ropp. field. lra.
Qed.

Lemma above_tangent F c e a r :
  is_slope F c e a -> (kind F = Hard -> 0 <= r) -> payment F c e - a * (r - e) <= payment F c r.
Proof.
  unfold is_slope, payment, Rmax. intros H Hr. destruct (kind F).
  - destruct H as (Hbox & Habove & Hbelow).
    destruct (Rtotal_order e 0) as [He | [-> | He]]; [rewrite (Hbelow He) | | rewrite (Habove He)];
      repeat destruct Rle_dec; nra.
  - destruct H as [Hc ->]. pose proof (Rle_0_sqr (r - e)). unfold Rsqr in *.
    repeat destruct Rle_dec; try nra. assert (0 <= e * e - 2 * e * r) by nra. nra.
  - specialize (Hr eq_refl). destruct H as (Ha & [He | <-] & Habove); [rewrite (Habove He)|]; nra.
  - destruct H as [Hc ->]. pose proof (logistic_tangent e r). unfold Rdiv in *. nra.
Qed.

Lemma paid_by_terms F r : paid (loss_of F) r = \sum_(k < terms F) payment F (cost F k) (r k).
Proof.
  simpl. rewrite primal_by_terms. unfold dot. rewrite (sum_zero (offsets F)) by (intros; ring). lra.
Qed.

Lemma term_slopes F e alpha : (\all_(k < terms F) is_slope F (cost F k) (e k) (alpha k)) ->
  loss_slopes (terms F) (loss_of F) e alpha.
Proof.
  intros H. split.
  - intros Hhard k Hk. specialize (H k Hk). unfold is_slope in H. now rewrite Hhard in H.
  - intros r Hr. rewrite !paid_by_terms. unfold dot, minus. termwise k Hk.
    apply above_tangent; auto.
Qed.

Lemma allowed_slopes F D phi w u ease alpha : allowed F D phi w u ease alpha ->
  meets_totals F alpha /\ eased_slopes (terms F) (loss_of F) (surplus F D phi w u) ease alpha.
Proof.
  intros (Htotals & e & He). split; [easy|]. exists e. split; [|apply term_slopes]; apply He.
Qed.

(** * The penalty |w|^2 / 2 *)

Lemma norm_slopes D w : penalty_slopes D (primal_objective D) w w.
Proof.
  intros v. pose proof (dot_nonneg D (minus v w)) as H. rewrite square_minus in H.
  rewrite dot_minus. unfold primal_objective, dot in *. lra.
Qed.

Lemma kkt_guarantee F D phi w u alpha m radius ease :
  are_signs (terms F) (sign F) -> within F D phi m radius -> allowed F D phi w u ease alpha ->
  norm D (minus w (weights (terms F) alpha phi (sign F))) * radius <= ease ->
  nearly_optimal (fun moved => primal moved D phi) F D phi w u ease.
Proof.
  intros Hsigns Hball [Htotals Hslopes]%allowed_slopes Hclose.
  edestruct (any_guarantee F D phi (loss_of F) (primal_objective D) w u alpha)
    as (w' & u' & moved & Hnear & Hmoved & Hfeasible & Hbest); eauto using norm_slopes.
  exists w', u', moved. repeat split; try easy. intros [v c] Hrival.
  specialize (Hbest (v, c) Hrival). unfold no_better in *. cbn [goal objective any_primal] in Hbest.
  rewrite !paid_by_terms in Hbest. cbn [goal objective primal]. rewrite !primal_by_terms.
  exact Hbest.
Qed.

(** * L1 and the elastic net *)

Section Sparse.
Variables (r tol : R).
Hypothesis (Hratio : 0 <= r <= 1) (Htol : 0 <= tol <= 1).

Let fits v t := least_slope r tol t <= v <= - least_slope r tol (- t).

(** The slopes rise with the weight and leave no gap, so some weight in the range has this one. *)
Lemma weight_for_slope v low high : low <= high ->
  least_slope r tol low <= v <= - least_slope r tol (- high) ->
  exists t, low <= t <= high /\ fits v t.
Proof.
  intros Horder Hv. assert (0 <= tol * r <= r) by nra.
  destruct (Rle_dec v (- least_slope r tol (- low))); [exists low; unfold fits; lra|].
  destruct (Rle_dec (least_slope r tol high) v); [exists high; unfold fits; lra|].
  assert (Hsolve : forall s, r < 1 -> exists t, (1 - r) * t = s).
  { intros s Hr. exists (s / (1 - r)). field. lra. }
  unfold fits, least_slope in *. clear Hv.
  destruct (Rlt_dec ((1 + tol) * r) v); [|destruct (Rlt_dec v (- (1 + tol) * r))].
  - destruct (Hsolve (v - r)) as [t Ht]; [repeat destruct Rlt_dec; nra|].
    exists t. repeat destruct Rlt_dec; nra.
  - destruct (Hsolve (v + r)) as [t Ht]; [repeat destruct Rlt_dec; nra|].
    exists t. repeat destruct Rlt_dec; nra.
  - exists 0. repeat destruct Rlt_dec; nra.
Qed.

Lemma rate_for_slope v t : fits v t -> exists rate, Rabs (rate - r) <= tol * r /\
  forall s, rate * Rabs t + (1 - r) * t ^ 2 / 2 + (s - t) * v
    <= rate * Rabs s + (1 - r) * s ^ 2 / 2.
Proof.
  unfold fits, least_slope. intros H. assert (0 <= tol * r <= r) by nra.
  assert (exists pull, v = pull + (1 - r) * t) as [pull ->] by (exists (v - (1 - r) * t); ring).
  exists (if Rlt_dec 0 t then pull else if Rlt_dec 0 (- t) then - pull else (1 + tol) * r).
  split; [rewrite absolute_between; repeat destruct Rlt_dec; lra|]. intros s.
  assert (0 <= (1 - r) * (s - t) ^ 2) by (apply Rmult_le_pos; [lra | apply pow2_ge_0]).
  unfold Rabs. repeat destruct Rlt_dec; try lra; repeat destruct Rcase_abs; try lra;
    try (assert (t = 0) by lra; subst t); nra.
Qed.

Lemma sparse_slopes D w move v : in_ranges D r tol w move v -> exists w' rates,
  norm D (minus w w') <= norm D move /\ (\all_(l < D) Rabs (rates l - r) <= tol * r) /\
  penalty_slopes D (moved_net D r rates) w' v.
Proof.
  intros H.
  destruct (choice (fun l t => (l < D)%nat -> w l - move l <= t <= w l + move l /\ fits (v l) t))
    as [w' Hw'].
  { intros l. destruct (lt_dec l D) as [Hl|]; [|now exists 0]. destruct (H l Hl) as [Hmove Hv].
    destruct (weight_for_slope (v l) (w l - move l) (w l + move l)) as [t Ht];
      [lra | | now exists t].
    now rewrite Ropp_plus_distr. }
  epose proof (fun l Hl => rate_for_slope _ _ (proj2 (Hw' l Hl))) as Hrate.
  destruct (choice (fun l rate => (l < D)%nat -> Rabs (rate - r) <= tol * r /\ forall s,
    rate * Rabs (w' l) + (1 - r) * w' l ^ 2 / 2 + (s - w' l) * v l
    <= rate * Rabs s + (1 - r) * s ^ 2 / 2)) as [rates Hrates].
  { intros l. destruct (lt_dec l D) as [Hl|]; [|now exists 0]. destruct (Hrate l Hl); eauto. }
  exists w', rates. split; [|split; [apply Hrates|]].
  - apply sqrt_le_1_alt. unfold dot, minus. termwise l Hl. destruct (Hw' l Hl) as [Hnear _]. nra.
  - intros rival. unfold moved_net, elastic_net, dot, minus. termwise l Hl.
    pose proof (proj2 (Hrates l Hl) (rival l)). lra.
Qed.

Lemma sparse_guarantee F D phi L w u alpha move m radius ease :
  are_signs (terms F) (sign F) -> within F D phi m radius -> meets_totals F alpha ->
  eased_slopes (terms F) L (surplus F D phi w u) ease alpha ->
  in_ranges D r tol w move (weights (terms F) alpha phi (sign F)) ->
  0 <= radius -> norm D move * radius <= ease ->
  exists rates, (\all_(l < D) Rabs (rates l - r) <= tol * r) /\
    nearly_optimal (any_primal L (moved_net D r rates) D phi) F D phi w u ease.
Proof.
  intros Hsigns Hball Htotals Hloss (w' & rates & Hnear & Hrates & Hslopes)%sparse_slopes ? ?.
  exists rates. split; [easy|]. eapply any_guarantee; eauto. nra.
Qed.

End Sparse.
