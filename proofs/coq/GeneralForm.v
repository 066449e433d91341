(** Weak duality in the general form, and what a pass of the rule kkt guarantees. *)

Require Import Definitions Gram Duality.

Section GeneralForm.
Variable F : form.

(** What a term of cost c pays at the surplus r, and what the dual charges for its multiplier a. *)
Definition payment (c r : R) : R :=
  match kind F with Hinge => c * Rmax (- r) 0 | Squared => c * Rmax (- r) 0 ^ 2 | Hard => 0 end.
Definition conjugate (c a : R) : R :=
  match kind F with Squared => a ^ 2 / c / 4 | _ => 0 end.

Lemma primal_by_terms norm_squared r u : primal_value F norm_squared r u =
  norm_squared / 2 + \sum_(k < terms F) payment (cost F k) (r k) + dot (offsets F) u (total F).
Proof.
  unfold primal_value, payment, general_primal. f_equal. destruct (kind F); [|easy|].
  - f_equal. termwise k Hk. ring.
  - rewrite sum_zero by easy. ring.
Qed.

Lemma dual_by_terms norm_squared alpha : dual_value F norm_squared alpha =
  \sum_(k < terms F) (alpha k * target F k - conjugate (cost F k) (alpha k)) - norm_squared / 2.
Proof.
  unfold dual_value, conjugate, general_dual, squared_loss_dual. rewrite <- sum_minus.
  destruct (kind F); try (rewrite (sum_zero _ (fun _ => 0)) by easy; ring).
  unfold Rdiv. rewrite (sum_times _ (/ 4)). ring.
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
  - rewrite dot_weights. termwise k Hk. unfold surplus, term_surplus, discriminant, offset_of, dot. ring.
  - apply dot_ext; [easy|]. intros g Hg. rewrite <- Htotals by easy. apply sum_ext. intros. ring.
Qed.

Lemma weak_duality K w u alpha : has_features (terms F) K D phi ->
  feasible (primal F D phi (w, u)) -> feasible (dual F K alpha) ->
  objective (dual F K alpha) <= objective (primal F D phi (w, u)).
Proof.
  intros HK Hprimal [Hdomain Htotals]. simpl.
  rewrite primal_by_terms, dual_by_terms, (form_ext _ _ _ _ HK), form_of_features.
  change (combination _ _ phi) with (weights (terms F) alpha phi (sign F)).
  pose proof (priced_surplus alpha w u Htotals). set (v := weights _ _ _ _) in *.
  pose proof (dot_nonneg D (minus w v)) as Hsquare. rewrite square_minus in Hsquare.
  enough (\sum_(k < terms F) (alpha k * target F k - conjugate (cost F k) (alpha k)) <=
          \sum_(k < terms F) payment (cost F k) (surplus F D phi w u k)
          + \sum_(k < terms F) alpha k * surplus F D phi w u k
          + \sum_(k < terms F) alpha k * target F k) by lra.
  termwise k Hk.
  pose proof (price_below_payment _ _ _ (Hdomain k Hk) (fun hard => Hprimal hard k Hk)). lra.
Qed.

(** * KKT is sufficient *)

Lemma above_tangent c e a r :
  is_slope F c e a -> (kind F = Hard -> 0 <= r) -> payment c e - a * (r - e) <= payment c r.
Proof.
  unfold is_slope, payment, Rmax. intros H Hr. destruct (kind F).
  - destruct H as (Hbox & Habove & Hbelow).
    destruct (Rtotal_order e 0) as [He | [-> | He]]; [rewrite (Hbelow He) | | rewrite (Habove He)];
      repeat destruct Rle_dec; nra.
  - destruct H as [Hc ->]. pose proof (Rle_0_sqr (r - e)). unfold Rsqr in *.
    repeat destruct Rle_dec; try nra. assert (0 <= e * e - 2 * e * r) by nra. nra.
  - specialize (Hr eq_refl). destruct H as (Ha & [He | <-] & Habove); [rewrite (Habove He)|]; nra.
Qed.

Lemma slopes_give_optimum alpha u (v := weights (terms F) alpha phi (sign F)) :
  meets_totals F alpha ->
  (\all_(k < terms F) is_slope F (cost F k) (surplus F D phi v u k) (alpha k)) ->
  optimal (primal F D phi) (v, u).
Proof.
  intros Htotals Hslopes. split.
  { intros Hhard k Hk. specialize (Hslopes k Hk). unfold is_slope in Hslopes.
    rewrite Hhard in Hslopes. easy. }
  intros [w c] Hrival. unfold no_better. simpl. rewrite !primal_by_terms.
  pose proof (priced_surplus alpha w c Htotals). pose proof (priced_surplus alpha v u Htotals).
  fold v in H, H0. pose proof (dot_nonneg D (minus w v)) as Hsquare. rewrite square_minus in Hsquare.
  enough (\sum_(k < terms F) payment (cost F k) (surplus F D phi v u k)
          + \sum_(k < terms F) alpha k * surplus F D phi v u k <=
          \sum_(k < terms F) payment (cost F k) (surplus F D phi w c k)
          + \sum_(k < terms F) alpha k * surplus F D phi w c k) by lra.
  termwise k Hk.
  pose proof (above_tangent _ _ _ _ (Hslopes k Hk) (fun hard => Hrival hard k Hk)). lra.
Qed.

End GeneralForm.

(** * The rule kkt *)

Lemma close_on_the_ball D w w' m z radius tol :
  norm D (minus w w') * radius <= tol -> norm D (minus z m) <= radius ->
  Rabs (dot D w z - (dot D w' z + dot D (minus w w') m)) <= tol.
Proof.
  intros Hclose Hball. pose proof (cauchy_schwarz D (minus w w') (minus z m)) as H.
  rewrite dot_comm, dot_minus, !(dot_comm D _ (minus w w')), (dot_minus D w w' z) in H.
  assert (0 <= norm D (minus w w')) by apply sqrt_pos.
  replace (dot D w z - _) with (dot D w z - dot D w' z - dot D (minus w w') m) by ring. nra.
Qed.

Lemma anchored_offsets F D m h u : is_anchor F D m ->
  \all_(k < terms F) offset_of F (fun g => u g + dot D h m) k = offset_of F u k + dot D h m.
Proof.
  intros [Hone | Hzero] k Hk; unfold offset_of.
  - rewrite <- (Rmult_1_r (dot D h m)) at 1. rewrite <- (Hone k Hk). termwise g Hg. ring.
  - replace (dot D h m) with 0; [rewrite Rplus_0_r; termwise g Hg; ring|].
    symmetry. apply sum_zero. intros l Hl. rewrite Hzero by easy. ring.
Qed.

Lemma kkt_guarantee F D phi w u alpha m radius tol :
  let w' := weights (terms F) alpha phi (sign F) in
  let shift := dot D (minus w w') m in
  are_signs (terms F) (sign F) -> is_anchor F D m ->
  (\all_(k < terms F) norm D (minus (phi k) m) <= radius) ->
  allowed F D phi w u tol alpha -> norm D (minus w w') * radius <= tol ->
  (forall z, norm D (minus z m) <= radius -> Rabs (dot D w z - (dot D w' z + shift)) <= tol) /\
  exists moved, (\all_(k < terms F) Rabs (moved k - target F k) <= 2 * tol) /\
    optimal (primal (with_targets F moved) D phi) (w', fun g => u g + shift).
Proof.
  intros w' shift Hsigns Hanchor Hball (Htotals & e & He) Hclose.
  pose proof (fun z => close_on_the_ball D w w' m z radius tol Hclose) as Hnear. split; [easy|].
  set (f' k := discriminant D w' (offset_of F (fun g => u g + shift) k) phi k).
  exists (fun k => sign F k * f' k - e k). split.
  - intros k Hk. specialize (Hnear _ (Hball k Hk)). destruct (He k Hk) as [Hek _].
    unfold f', shift. rewrite anchored_offsets by easy.
    unfold surplus, term_surplus, discriminant in *. fold (dot D w (phi k)) (dot D w' (phi k)) in *.
    revert Hek Hnear. unfold Rabs. destruct (Hsigns k Hk) as [-> | ->]; repeat destruct Rcase_abs; lra.
  - apply (slopes_give_optimum (with_targets F _) D phi alpha); [exact Htotals|].
    intros k Hk. replace (surplus _ _ _ _ _ k) with (e k); [now apply He|].
    change (e k = sign F k * f' k - (sign F k * f' k - e k)). ring.
Qed.
