(** A Gram matrix is positive semi-definite exactly when it has features, and what follows. *)

Require Import Definitions.

Lemma form_ext n c K L :
  (\all_(i < n) \all_(j < n) K i j = L i j) -> quadratic_form n c K = quadratic_form n c L.
Proof.
  intros H. apply sum_ext. intros i Hi. f_equal. apply sum_ext. intros j Hj. now rewrite H.
Qed.

Lemma form_double n c K : quadratic_form n c K = \sum_(i < n) \sum_(j < n) c i * c j * K j i.
Proof. apply sum_ext. intros i _. termwise j Hj. ring. Qed.

Lemma form_plus n c K L :
  quadratic_form n c (fun i j => K i j + L i j) = quadratic_form n c K + quadratic_form n c L.
Proof. rewrite !form_double. termwise i Hi. termwise j Hj. ring. Qed.

Lemma form_scale n c K a : quadratic_form n c (fun i j => K i j * a) = quadratic_form n c K * a.
Proof. rewrite !form_double. termwise i Hi. termwise j Hj. ring. Qed.

Lemma form_rescale n c g K :
  quadratic_form n c (fun i j => g i * g j * K i j) = quadratic_form n (fun i => c i * g i) K.
Proof. rewrite !form_double. termwise i Hi. termwise j Hj. ring. Qed.

Lemma kernel_expansion n D c X z :
  \sum_(j < n) c j * dot D (X j) z = dot D (combination n c X) z.
Proof. rewrite dot_comm, dot_combination. apply sum_ext. intros. now rewrite dot_comm. Qed.

Lemma form_of_features n D c X :
  quadratic_form n c (linear_kernel D X X) = dot D (combination n c X) (combination n c X).
Proof.
  rewrite dot_combination. apply sum_ext. intros i _.
  rewrite <- kernel_expansion. apply Rmult_comm.
Qed.

Lemma psd_symmetric n K : psd n K -> \all_(i < n) \all_(j < n) K i j = K j i.
Proof. intros [H _] i Hi j Hj. specialize (H i Hi j Hj). unfold asymmetry in H. lra. Qed.

Lemma psd_intro n K :
  (\all_(i < n) \all_(j < n) K i j = K j i) -> (forall c, 0 <= quadratic_form n c K) -> psd n K.
Proof.
  intros H Hc. split; [|easy]. intros i Hi j Hj. unfold asymmetry. rewrite H by easy. ring.
Qed.

Lemma psd_ext n K L : (\all_(i < n) \all_(j < n) L i j = K i j) -> psd n K -> psd n L.
Proof.
  intros E H. apply psd_intro.
  - intros i Hi j Hj. rewrite !E by easy. now apply (psd_symmetric n).
  - intros c. rewrite (form_ext _ _ _ _ E). apply H.
Qed.

Lemma psd_linear n D X : psd n (linear_kernel D X X).
Proof.
  apply psd_intro; [intros; apply dot_comm|]. intros c. rewrite form_of_features. apply dot_nonneg.
Qed.

Lemma psd_sum n K L : psd n K -> psd n L -> psd n (fun i j => K i j + L i j).
Proof.
  intros HK HL. apply psd_intro.
  - intros i Hi j Hj. now rewrite (psd_symmetric n K HK i), (psd_symmetric n L HL i).
  - intros c. rewrite form_plus. apply Rplus_le_le_0_compat; [apply HK | apply HL].
Qed.

Lemma psd_rescale n g K : psd n K -> psd n (fun i j => g i * g j * K i j).
Proof.
  intros H. apply psd_intro.
  - intros i Hi j Hj. rewrite (psd_symmetric n K H i) by easy. ring.
  - intros c. rewrite form_rescale. apply H.
Qed.

Lemma psd_scale n K a : 0 <= a -> psd n K -> psd n (fun i j => K i j * a).
Proof.
  intros Ha H. eapply psd_ext, (psd_rescale n (fun _ => sqrt a)), H.
  intros. cbv beta. rewrite sqrt_sqrt by easy. ring.
Qed.

Lemma psd_constant n a : 0 <= a -> psd n (fun _ _ => a).
Proof.
  intros Ha. eapply psd_ext, (psd_linear n 1 (fun _ _ => sqrt a)).
  intros. unfold linear_kernel. simpl. rewrite sqrt_sqrt by easy. ring.
Qed.

Lemma psd_finite_sum n m (K : nat -> matrix) :
  (\all_(l < m) psd n (K l)) -> psd n (fun i j => \sum_(l < m) K l i j).
Proof.
  induction m; intros H; simpl; [apply psd_constant; lra|]. apply psd_sum; auto.
Qed.

(** * Features, by Cholesky's elimination of the last point *)

Section Elimination.
Variables (n : nat) (K : matrix).
Hypothesis HK : psd (S n) K.

Let column c := \sum_(i < n) c i * K i n.

(** The quadratic form, as a function of the last point's coefficient t. *)
Lemma form_in_last c t : 0 <= K n n * t * t + 2 * column c * t + quadratic_form n c K.
Proof.
  set (longer i := if Nat.eq_dec i n then t else c i).
  assert (Hold : \all_(i < n) longer i = c i).
  { intros i Hi. unfold longer. destruct Nat.eq_dec; [lia|easy]. }
  assert (Hnew : longer n = t) by (unfold longer; now destruct Nat.eq_dec).
  pose proof (proj2 HK longer) as H. rewrite form_double in *. simpl in H.
  rewrite <- sum_plus, Hnew in H.
  replace (\sum_(i < n) \sum_(j < n) longer i * longer j * K j i)
    with (\sum_(i < n) \sum_(j < n) c i * c j * K j i) in H
    by (termwise i Hi; termwise j Hj; now rewrite !Hold).
  replace (\sum_(i < n) longer i * t * K n i) with (column c * t) in H.
  2:{ unfold column. termwise i Hi. rewrite Hold, (psd_symmetric _ K HK i) by lia. ring. }
  replace (\sum_(j < n) t * longer j * K j n) with (column c * t) in H.
  2:{ unfold column. termwise i Hi. rewrite Hold by easy. ring. }
  lra.
Qed.

Lemma pivot_nonneg : 0 <= K n n.
Proof.
  pose proof (form_in_last (fun _ => 0) 1) as H. unfold column, quadratic_form in H.
  rewrite !sum_zero in H by (intros; ring). lra.
Qed.

Lemma column_bound c : column c * column c <= K n n * quadratic_form n c K.
Proof. apply discriminant_sign; [apply pivot_nonneg | apply form_in_last]. Qed.

(** The last feature. Where the pivot is 0 it is 0, since Coq's x / 0 is. *)
Definition last_feature i := K i n / sqrt (K n n).

Lemma last_feature_product i j : last_feature i * last_feature j = K i n * K j n / K n n.
Proof.
  unfold last_feature, Rdiv. rewrite <- (sqrt_sqrt (K n n)) at 3 by apply pivot_nonneg.
  rewrite Rinv_mult. ring.
Qed.

Lemma last_column : \all_(i < S n) last_feature i * last_feature n = K i n.
Proof.
  intros i Hi. rewrite last_feature_product.
  destruct (Req_dec (K n n) 0) as [Hzero|]; [|now field].
  enough (K i n = 0) as -> by lra. destruct (Nat.eq_dec i n) as [->|]; [easy|].
  pose proof (column_bound (delta i)) as H. unfold column in H.
  rewrite Hzero, (sum_delta n i (fun k => K k n)) in H by lia. nra.
Qed.

Lemma remainder_psd : psd n (fun i j => K i j - last_feature i * last_feature j).
Proof.
  apply psd_intro.
  - intros i Hi j Hj. rewrite (psd_symmetric _ K HK i) by lia. ring.
  - intros c.
    replace (quadratic_form n c _) with (quadratic_form n c K - column c * column c / K n n).
    + pose proof (column_bound c). pose proof (form_in_last c 0).
      destruct pivot_nonneg as [Hpos | <-]; [|unfold Rdiv; rewrite Rinv_0; lra].
      apply (Rmult_le_reg_l (K n n)); [easy|]. field_simplify; lra.
    + rewrite !form_double. unfold column at 1. unfold Rdiv.
      rewrite !sum_times, sum_minus. apply sum_ext. intros i _.
      unfold column. termwise j Hj. rewrite last_feature_product. unfold Rdiv. ring.
Qed.

End Elimination.

Lemma psd_has_features n : forall K, psd n K -> exists phi, has_features n K n phi.
Proof.
  induction n; intros K HK; [exists K; intros i Hi; lia|].
  destruct (IHn _ (remainder_psd n K HK)) as [phi Hphi].
  set (padded i l := if Nat.eq_dec i n then 0 else phi i l).
  exists (fun i l => if Nat.eq_dec l n then last_feature n K i else padded i l).
  intros i Hi j Hj. unfold linear_kernel. simpl. destruct (Nat.eq_dec n n); [|easy].
  rewrite (sum_ext _ _ (fun l => padded i l * padded j l))
    by (intros l Hl; destruct Nat.eq_dec; [lia|easy]).
  unfold padded. destruct (Nat.eq_dec j n) as [->|]; [|destruct (Nat.eq_dec i n) as [->|]].
  - rewrite sum_zero, last_column by (easy || intros; ring). ring.
  - rewrite sum_zero, Rmult_comm, last_column, (psd_symmetric _ K HK n) by (easy || intros; ring).
    ring.
  - fold (linear_kernel n phi phi i j). rewrite <- Hphi by lia. ring.
Qed.

Lemma psd_iff_features n K : psd n K <-> exists D phi, has_features n K D phi.
Proof.
  split; [exists n; now apply psd_has_features|].
  intros (D & phi & H). eapply psd_ext; [apply H | apply psd_linear].
Qed.

(** * Products, and so polynomials *)

(** Each feature of L rescales K. *)
Lemma psd_product n K L : psd n K -> psd n L -> psd n (fun i j => K i j * L i j).
Proof.
  intros HK HL. destruct (psd_has_features n L HL) as [phi Hphi].
  eapply psd_ext, (psd_finite_sum n n (fun l i j => phi i l * phi j l * K i j)).
  - intros i Hi j Hj. rewrite Hphi by easy. unfold linear_kernel. termwise l Hl. ring.
  - intros l _. now apply (psd_rescale n (fun i => phi i l)).
Qed.

Lemma psd_power n K p : psd n K -> psd n (fun i j => K i j ^ p).
Proof. intros H. induction p; simpl; [apply psd_constant; lra | now apply psd_product]. Qed.

Lemma psd_polynomial n D X degree coef0 gamma :
  0 <= coef0 -> 0 <= gamma -> psd n (polynomial_of_dot (linear_kernel D X X) degree coef0 gamma).
Proof.
  intros. apply psd_power, psd_sum; [apply psd_scale, psd_linear | apply psd_constant]; easy.
Qed.

Lemma psd_lecture_polynomial n D X degree : psd n (polynomial_kernel D X X degree).
Proof. apply psd_power, psd_sum; [apply psd_linear | apply psd_constant; lra]. Qed.

(** * A test that needs only rationals: each diagonal entry outweighs the rest of its row *)

Lemma psd_dominant n E :
  (\all_(i < n) \all_(j < n) E i j = E j i) ->
  (\all_(i < n) \sum_(j < n) Rabs (E i j) <= 2 * E i i) -> psd n E.
Proof.
  intros Hsym Hrow. apply psd_intro; [easy|]. intros c.
  set (loss i j := c i * c i * Rabs (E i j)). set (gain i := 2 * E i i * (c i * c i)).
  assert (Hloss : \sum_(i < n) \sum_(j < n) loss i j <= \sum_(i < n) gain i).
  { termwise i Hi. unfold loss, gain. rewrite <- sum_scale. specialize (Hrow i Hi). nra. }
  pose proof (sum_swap n n loss).
  enough (2 * (\sum_(i < n) gain i) - \sum_(i < n) \sum_(j < n) loss i j
          - \sum_(i < n) \sum_(j < n) loss j i <= 2 * quadratic_form n c E) by lra.
  rewrite form_double. termwise i Hi. rewrite <- (sum_delta n i gain Hi). termwise j Hj.
  unfold loss, gain, delta. rewrite (Hsym j Hj i Hi).
  pose proof (Rle_0_sqr (c i + c j)). pose proof (Rle_0_sqr (c i - c j)). unfold Rsqr, Rabs in *.
  destruct Nat.eq_dec as [->|], Rcase_abs; nra.
Qed.
