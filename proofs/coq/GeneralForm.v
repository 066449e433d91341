(** Weak duality in the general form, for each loss and each penalty. *)

Require Import Definitions Gram Duality.

(** * The logistic loss and the entropy *)

Definition entropy (q : R) : R := - q * ln q - (1 - q) * ln (1 - q).

Lemma gibbs q t : 0 <= q -> q * (t - ln q) <= exp t - q.
Proof.
  intros [Hq | <-]; [|pose proof (exp_pos t); lra]. pose proof (exp_ineq1_le (t - ln q)) as H.
  replace (exp t) with (q * exp (t - ln q)); [nra|].
  unfold Rminus. rewrite exp_plus, exp_Ropp, exp_ln by easy. field. lra.
Qed.

Lemma entropy_below_loss q r : 0 <= q <= 1 -> entropy q <= ln (1 + exp (- r)) + q * r.
Proof.
  intros Hq. pose proof (exp_pos (- r)). set (L := ln (1 + exp (- r))).
  pose proof (gibbs q (- r + - L) ltac:(lra)). pose proof (gibbs (1 - q) (- L) ltac:(lra)).
  enough (exp (- r + - L) + exp (- L) = 1) by (unfold entropy; lra).
  rewrite exp_plus, (exp_Ropp L). unfold L. rewrite exp_ln by lra. field. lra.
Qed.

Section GeneralForm.
Variable F : form.

(** What a term of cost c pays at the surplus r, and what the dual charges for its multiplier a. *)
Definition payment (c r : R) : R :=
  match kind F with
  | Hinge => c * Rmax (- r) 0 | Squared => c * Rmax (- r) 0 ^ 2 | Hard => 0
  | Logistic => c * ln (1 + exp (- r))
  end.
Definition conjugate (c a : R) : R :=
  match kind F with Squared => a ^ 2 / c / 4 | Logistic => - c * entropy (a / c) | _ => 0 end.

Lemma primal_by_terms norm_squared r u : primal_value F norm_squared r u =
  norm_squared / 2 + \sum_(k < terms F) payment (cost F k) (r k) + dot (offsets F) u (total F).
Proof.
  unfold primal_value, payment, general_primal. f_equal. destruct (kind F); try easy.
  - f_equal. termwise k Hk. ring.
  - rewrite sum_zero by easy. ring.
Qed.

Lemma dual_by_terms norm_squared alpha : dual_value F norm_squared alpha =
  \sum_(k < terms F) (alpha k * target F k - conjugate (cost F k) (alpha k)) - norm_squared / 2.
Proof.
  unfold dual_value, conjugate, general_dual, squared_loss_dual, logistic_dual.
  rewrite <- sum_minus.
  destruct (kind F); try (rewrite (sum_zero _ (fun _ => 0)) by easy; ring).
  - unfold Rdiv. rewrite (sum_times _ (/ 4)). ring.
  - apply Rminus_diag_uniq. ring_simplify. rewrite sum_plus. apply sum_zero. intros.
    unfold entropy. ring.
Qed.

(** The inequality of Fenchel and Young, for each loss. *)
Lemma price_below_payment c a r :
  in_domain F c a -> (kind F = Hard -> 0 <= r) -> - a * r - conjugate c a <= payment c r.
Proof.
  unfold in_domain, conjugate, payment, Rmax. intros [Ha Hc] Hr. destruct (kind F).
  - destruct Rle_dec; nra.
  - set (t := a / (2 * c)). replace (a ^ 2 / c / 4) with (c * t * t) by (unfold t; field; lra).
    assert (E : a = 2 * c * t) by (unfold t; field; lra). assert (0 <= t) by nra. rewrite E.
    pose proof (Rle_0_sqr (r + t)). unfold Rsqr in *. destruct Rle_dec; nra.
  - specialize (Hr eq_refl). nra.
  - set (q := a / c). assert (E : a = c * q) by (unfold q; field; lra).
    pose proof (entropy_below_loss q r ltac:(nra)). rewrite E. nra.
Qed.

Variables (D : nat) (phi : matrix).

(** Priced by multipliers that meet the totals, the surplus depends on w through one dot product. *)
Lemma priced_surplus alpha w u : meets_totals F alpha ->
  \sum_(k < terms F) alpha k * surplus F D phi w u k =
  dot D w (weights (terms F) alpha phi (sign F)) + dot (offsets F) u (total F)
  - \sum_(k < terms F) alpha k * target F k.
Proof.
  intros Htotals. rewrite dot_weights.
  replace (dot (offsets F) u (total F))
    with (dot (offsets F) u (weights (terms F) alpha (fun k g => member F g k) (sign F))).
  - rewrite dot_weights. termwise k Hk.
    unfold surplus, term_surplus, discriminant, offset_of, dot. ring.
  - apply dot_ext; [easy|]. intros g Hg. rewrite <- Htotals by easy. apply sum_ext. intros. ring.
Qed.

(** Any penalty will do in place of |w|^2, with its conjugate in the dual. *)
Lemma duality_for_any_penalty K w u alpha penalty conjugated :
  feasible (primal F D phi (w, u)) -> feasible (dual F K alpha) ->
  2 * dot D w (weights (terms F) alpha phi (sign F)) <= penalty + conjugated ->
  dual_value F conjugated alpha <= primal_value F penalty (surplus F D phi w u) u.
Proof.
  intros Hprimal [Hdomain Htotals] Hpair. rewrite primal_by_terms, dual_by_terms.
  pose proof (priced_surplus alpha w u Htotals).
  enough (\sum_(k < terms F) (alpha k * target F k - conjugate (cost F k) (alpha k)) <=
          \sum_(k < terms F) payment (cost F k) (surplus F D phi w u k)
          + \sum_(k < terms F) alpha k * surplus F D phi w u k
          + \sum_(k < terms F) alpha k * target F k) by lra.
  termwise k Hk.
  pose proof (price_below_payment _ _ _ (Hdomain k Hk) (fun hard => Hprimal hard k Hk)). lra.
Qed.

Lemma weak_duality K w u alpha : has_features (terms F) K D phi ->
  feasible (primal F D phi (w, u)) -> feasible (dual F K alpha) ->
  objective (dual F K alpha) <= objective (primal F D phi (w, u)).
Proof.
  intros HK Hprimal Hdual. apply (duality_for_any_penalty K); [easy ..|].
  rewrite (form_ext _ _ _ _ HK), form_of_features.
  change (combination _ _ phi) with (weights (terms F) alpha phi (sign F)).
  set (v := weights _ _ _ _). pose proof (dot_nonneg D (minus w v)) as Hsquare.
  rewrite square_minus in Hsquare. lra.
Qed.

End GeneralForm.

(** * The elastic net and its conjugate are such a pair *)

Lemma product_below_sizes a b : a * b <= Rabs a * Rabs b.
Proof. rewrite <- Rabs_mult. apply Rle_abs. Qed.

Lemma l1_pairing D w v : (\all_(l < D) Rabs (v l) <= 1) -> dot D w v <= elastic_net D w 1.
Proof.
  intros Hv. unfold dot, elastic_net. termwise l Hl. specialize (Hv l Hl).
  pose proof (product_below_sizes (w l) (v l)). pose proof (Rabs_pos (w l)). nra.
Qed.

Lemma elastic_pairing D w v r : r < 1 ->
  dot D w v <= elastic_net D w r + elastic_net_conjugate D v r.
Proof.
  intros Hr. unfold dot, elastic_net, elastic_net_conjugate. termwise l Hl.
  pose proof (product_below_sizes (w l) (v l)). pose proof (Rabs_pos (w l)).
  pose proof (Rmax_l (Rabs (v l) - r) 0) as Hexcess. rewrite <- (pow2_abs (w l)).
  set (excess := Rmax _ _) in *. set (size := Rabs (w l)) in *.
  assert (exists t, excess = (1 - r) * t) as [t ->] by (exists (excess / (1 - r)); field; lra).
  replace (((1 - r) * t) ^ 2 * / (2 * (1 - r))) with ((1 - r) * t ^ 2 / 2) by (field; lra).
  assert (0 <= (1 - r) * (size - t) ^ 2) by (apply Rmult_le_pos; [lra | apply pow2_ge_0]). nra.
Qed.
