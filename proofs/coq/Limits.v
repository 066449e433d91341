(** The two facts that need the completeness of the reals: maxima on a box, and the RBF kernel. *)

Require Import Definitions Gram ClassicalChoice.

Lemma limit_constant c : Un_cv (fun _ => c) c.
Proof. intros e He. exists O. intros. now rewrite R_dist_eq. Qed.

Lemma limit_sum n (f : matrix) g :
  (\all_(i < n) Un_cv (fun m => f m i) (g i)) -> Un_cv (fun m => sum n (f m)) (sum n g).
Proof. induction n; simpl; intros H; [apply limit_constant | apply CV_plus; auto]. Qed.

(** A polynomial in convergent sequences converges to the same polynomial in their limits. *)
Ltac polynomial_limit :=
  repeat first [ apply limit_constant | solve [auto] | apply CV_minus | apply CV_mult
               | apply limit_sum; intros ].

Lemma limit_nonneg u l : Un_cv u l -> (forall m, u m >= 0) -> l >= 0.
Proof.
  intros Hl H. apply Rle_ge, (Rle_cv_lim (Un := fun _ => 0) (Vn := u)); auto using limit_constant.
  intros m. apply Rge_le, H.
Qed.

Lemma limit_zero u l : Un_cv u l -> (forall m, u m = 0) -> l = 0.
Proof. intros Hl H. apply (UL_sequence u), (Un_cv_ext (fun _ => 0)); auto using limit_constant. Qed.

Lemma limit_by_rate u l : (forall m, Rabs (u m - l) < / INR (S m)) -> Un_cv u l.
Proof.
  intros H e He. destruct (archimed_cor1 e He) as (N & Hsmall & Hpos). exists N. intros m Hm.
  enough (/ INR (S m) <= / INR N) by (specialize (H m); unfold R_dist; lra).
  apply Rinv_le_contravar; [now apply lt_0_INR | apply le_INR; lia].
Qed.

Lemma near_lub E t e : is_lub E t -> 0 < e -> exists s, E s /\ t - e < s.
Proof.
  intros [_ Hleast] He. apply NNPP. intros Hnone. enough (t <= t - e) by lra.
  apply Hleast. intros s Hs. apply Rnot_lt_le. eauto.
Qed.

(** * A continuous function has a maximum on a closed part of a box *)

Section Maximum.
Variables (n : nat) (C : R) (inside : vector -> Prop) (value : vector -> R).
Hypothesis bounded : forall a, inside a -> \all_(i < n) 0 <= a i <= C.

(** The value at a is within e of M, and its first k entries are within e of those of p. *)
Let near M k p e a := inside a /\ M - e < value a /\ \all_(i < k) Rabs (a i - p i) < e.
Let is_cluster M k p := forall e, 0 < e -> exists a, near M k p e a.

Lemma near_wider M k p e e' a : near M k p e a -> e <= e' -> near M k p e' a.
Proof.
  intros (Hin & Hvalue & Hnear) Hle. repeat split; [easy | lra |].
  intros i Hi. specialize (Hnear i Hi). lra.
Qed.

(** For one more entry, take the largest number that such points keep coming back to. *)
Lemma cluster_step M k p : (k < n)%nat -> is_cluster M k p -> exists q, is_cluster M (S k) q.
Proof.
  intros Hk Hp. set (reached s := forall e, 0 < e -> exists a, near M k p e a /\ s <= a k).
  destruct (completeness reached) as [t Ht].
  { exists C. intros s Hs. destruct (Hs 1 Rlt_0_1) as (a & [Ha _] & Hle).
    pose proof (bounded a Ha k Hk). lra. }
  { exists 0. intros e He. destruct (Hp e He) as [a Ha]. exists a.
    split; [easy | now apply bounded; [apply Ha|]]. }
  exists (fun i => if Nat.eq_dec i k then t else p i). intros e He.
  destruct (near_lub _ _ _ Ht He) as (s & Hs & Hclose).
  apply NNPP. intros Hnone. enough (Hfar : reached (t + e)) by (apply Ht in Hfar; lra).
  intros e' He'. destruct (Hs (Rmin e e')) as (a & Ha & Hle); [now apply Rmin_pos|].
  exists a. split; [exact (near_wider _ _ _ _ _ _ Ha (Rmin_r e e'))|].
  apply Rnot_lt_le. intros Hlt. apply Hnone. exists a.
  destruct (near_wider _ _ _ _ _ _ Ha (Rmin_l e e')) as (Hin & Hvalue & Hnear).
  repeat split; try easy. intros i Hi.
  destruct Nat.eq_dec as [->|]; [apply Rabs_def1; lra | apply Hnear; lia].
Qed.

Lemma maximum_exists :
  (exists a, inside a) -> (exists M, forall a, inside a -> value a <= M) ->
  (forall u p, (forall m, inside (u m)) -> (\all_(i < n) Un_cv (fun m => u m i) (p i)) ->
     inside p /\ Un_cv (fun m => value (u m)) (value p)) ->
  exists p, inside p /\ forall a, inside a -> value a <= value p.
Proof.
  intros [start Hstart] [roof Hroof] Hclosed.
  destruct (completeness (fun v => exists a, inside a /\ v = value a)) as [M HM]; [|eauto|].
  { exists roof. intros v (a & Ha & ->). auto. }
  assert (Hbelow : forall a, inside a -> value a <= M) by (intros; apply HM; eauto).
  assert (Hcluster : forall k, (k <= n)%nat -> exists p, is_cluster M k p).
  { induction k; intros Hk.
    - exists start. intros e He. destruct (near_lub _ _ _ HM He) as (v & (a & Ha & ->) & Hv).
      exists a. repeat split; easy.
    - destruct IHk as [p Hp]; [lia|]. now apply (cluster_step M k p). }
  destruct (Hcluster n (le_n n)) as [p Hp].
  destruct (choice (fun m => near M n p (/ INR (S m)))) as [u Hu].
  { intros m. apply Hp, Rinv_0_lt_compat, lt_0_INR. lia. }
  destruct (Hclosed u p) as [Hin Hlimit]; [apply Hu | |].
  { intros i Hi. apply limit_by_rate. intros m. now apply Hu. }
  exists p. split; [easy|]. replace (value p) with M; [easy|].
  eapply UL_sequence, Hlimit. apply limit_by_rate. intros m.
  destruct (Hu m) as (Hm & Hvalue & _). specialize (Hbelow _ Hm). apply Rabs_def1; lra.
Qed.

End Maximum.

(** * The RBF kernel is a limit of polynomial ones *)

Lemma psd_exp n K : psd n K -> psd n (fun i j => exp (K i j)).
Proof.
  intros HK. apply psd_intro; [intros i Hi j Hj; now rewrite (psd_symmetric n K HK i)|].
  assert (Hterm : forall p, psd n (fun i j => / INR (fact p) * K i j ^ p)).
  { intros p. apply psd_product, psd_power, HK.
    apply psd_constant, Rlt_le, Rinv_0_lt_compat, INR_fact_lt_0. }
  assert (Hpartial : forall m, psd n (fun i j => E1 (K i j) m)).
  { induction m; [apply Hterm | apply (psd_sum n _ _ IHm (Hterm (S m)))]. }
  intros c. apply Rge_le, (limit_nonneg (fun m => quadratic_form n c (fun i j => E1 (K i j) m))).
  - unfold quadratic_form. polynomial_limit. apply E1_cvg.
  - intros m. apply Rle_ge, Hpartial.
Qed.

Lemma psd_gaussian n D X gamma : 0 < gamma ->
  psd n (rbf_of_distance (fun i j => dot D (minus (X i) (X j)) (minus (X i) (X j))) gamma).
Proof.
  intros Hgamma. set (g i := exp (- dot D (X i) (X i) * gamma)).
  eapply psd_ext, (psd_rescale n g), psd_exp, (psd_scale n _ (2 * gamma)),
    (psd_linear n D X); [|lra].
  intros i _ j _. unfold g, rbf_of_distance. rewrite <- !exp_plus.
  change (linear_kernel D X X i j) with (dot D (X i) (X j)). rewrite square_minus. f_equal. ring.
Qed.

Lemma psd_rbf n D X sigma : 0 < sigma -> psd n (rbf_kernel D X X sigma).
Proof. intros Hsigma. apply (psd_gaussian n D X (gamma_of_sigma sigma)), Rdiv_lt_0_compat; nra. Qed.
