(** What a pass of the rule kkt guarantees. *)

Require Import Definitions GeneralForm.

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
    revert Hek Hnear. unfold Rabs.
    destruct (Hsigns k Hk) as [-> | ->]; repeat destruct Rcase_abs; lra.
  - apply (slopes_give_optimum (with_targets F _) D phi alpha); [exact Htotals|].
    intros k Hk. replace (surplus _ _ _ _ _ k) with (e k); [now apply He|].
    change (e k = sign F k * f' k - (sign F k * f' k - e k)). ring.
Qed.
