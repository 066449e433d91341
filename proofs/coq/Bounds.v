(** The two objectives at a witness, as real numbers, and that the checker computes them. *)

Require Import Checker Gram Limits GeneralForm.

(** Turn each passed test into a fact about real numbers. *)
Ltac passed := repeat match goal with
  | H : _ && _ = true |- _ => apply andb_prop in H as [? ?]
  | H : Qle_bool _ _ = true |- _ => apply real_le in H; autorewrite with real in H
  | H : Qeq_bool _ _ = true |- _ => apply real_eq in H; autorewrite with real in H
  | H : negb (Qle_bool _ _) = true |- _ => apply real_lt in H; autorewrite with real in H
  end.

Lemma real_dot D u v : Q2R (qdot D u v) = dot D (real_vector u) (real_vector v).
Proof. unfold qdot, dot. same_expression. Qed.
#[export] Hint Rewrite real_dot : real.

Lemma real_product u v :
  real_vector (fun k => u k * v k)%Q = fun k => real_vector u k * real_vector v k.
Proof. same_expression. Qed.

Lemma real_gram p : has_rational_kernel p = true -> real_matrix (qgram p) = gram_of p.
Proof.
  unfold has_rational_kernel, qgram, gram_of, kernel_of.
  destruct (data p); try easy; intros _; [apply linear_kernel_agrees|].
  rewrite stored_same. extensionality j. extensionality k.
  unfold real_matrix at 1, real_vector at 1.
  rewrite stored_same, Q2R_plus, <- linear_kernel_agrees, <- polynomial_of_dot_agrees. easy.
Qed.

Lemma row_below_count p : \all_(k < qterms (shape p)) (row p k < count_rows p)%nat.
Proof.
  intros k Hk. apply le_n_S. eapply (proj1 (Forall_forall (fun r => r <= _)%nat _)).
  - apply list_max_le, le_n.
  - apply in_map, in_seq. lia.
Qed.

Lemma sum_on_rows p rows c (g : vector) : (count_rows p <= rows)%nat ->
  \sum_(r < rows) Q2R (on_rows p rows c r) * g r
    = \sum_(k < qterms (shape p)) Q2R (c k) * g (row p k).
Proof.
  intros Hrows. unfold on_rows. rewrite !stored_same.
  transitivity (\sum_(r < rows) \sum_(k < qterms (shape p)) delta (row p k) r * (Q2R (c k) * g r)).
  - apply sum_ext. intros r _. rewrite real_sum. termwise k Hk. unfold delta.
    destruct (Nat.eqb_spec (row p k) r), Nat.eq_dec; try easy; rewrite ?real_integer; ring.
  - rewrite sum_swap. apply sum_ext. intros k Hk%row_below_count.
    apply (sum_delta rows _ (fun r => _ * g r)). lia.
Qed.

Lemma features_have_the_gram p D phi :
  features_of p D phi -> has_features (qterms (shape p)) (gram_of p) D phi.
Proof. unfold features_of, gram_of. destruct (data p); try easy. now intros [-> ->]. Qed.

(** * The kernel has features *)

Lemma mirrored_symmetric K i j : mirrored K i j = mirrored K j i.
Proof. unfold mirrored. now rewrite Nat.max_comm, Nat.min_comm. Qed.

Lemma table_is_psd rows K z :
  every (rank z) (fun l => 0 <=? pivots z l)%Q = true ->
  every rows (fun i => is_dominant rows i (remainder K z i)) = true ->
  psd rows (real_matrix (mirrored K)).
Proof.
  intros Hpivots Hdominant. set (L := real_matrix (factor z)).
  set (square l i j := L i l * L j l * Q2R (pivots z l)).
  set (E := real_matrix (remainder K z)).
  assert (HE : forall i j, E i j = Q2R (mirrored K i j) - \sum_(l < rank z) square l i j).
  { intros i j. unfold E, real_matrix, real_vector, remainder. rewrite stored_same.
    autorewrite with real. rewrite real_product. f_equal. apply sum_ext. intros.
    unfold square, L, real_matrix, real_vector. ring. }
  apply (psd_ext _ (fun i j => E i j + \sum_(l < rank z) square l i j)).
  { intros i _ j _. rewrite HE. unfold real_matrix, real_vector. ring. }
  apply psd_sum; [apply psd_dominant | apply psd_finite_sum].
  - intros i _ j _. rewrite !HE, mirrored_symmetric. f_equal. termwise l Hl. unfold square. ring.
  - intros i Hi. pose proof (every_true _ _ Hdominant i Hi) as H. unfold is_dominant in H. passed.
    eapply Rle_trans, H. termwise j Hj. rewrite real_abs. apply Rle_refl.
  - intros l Hl. pose proof (every_true _ _ Hpivots l Hl) as H. cbv beta in H. passed.
    now apply (psd_rescale rows (fun i => L i l) (fun _ _ => _)), psd_constant.
Qed.

Lemma mercer_has_features s rows z :
  is_mercer s rows z = true -> exists D psi, has_features rows (kernel_of s) D psi.
Proof.
  unfold is_mercer, kernel_of.
  destruct s as [D X ? | | | size K |]; intros H; [| | | | easy]; passed.
  - now exists D, (real_matrix X).
  - apply psd_iff_features, psd_sum; [now apply psd_polynomial | now apply psd_constant].
  - apply psd_iff_features, psd_sum; [now apply psd_gaussian | now apply psd_constant].
  - destruct (psd_has_features size _ (table_is_psd size K z ltac:(easy) ltac:(easy)))
      as [psi Hpsi].
    apply Nat.leb_le in H. exists size, psi. intros i Hi j Hj. apply Hpsi; lia.
Qed.

Lemma terms_have_features p z :
  is_mercer (data p) (count_rows p) z = true -> exists D phi, features_of p D phi.
Proof.
  intros (D & psi & H)%mercer_has_features.
  assert (has_features (qterms (shape p)) (gram_of p) D (fun k => psi (row p k))).
  { intros j Hj k Hk. apply H; now apply row_below_count. }
  unfold features_of. destruct (data p); eauto.
Qed.

Section Bounds.
Variables (p : problem) (z : witness).
Notation F := (form_of p).
Notation n := (qterms (shape p)).
Notation a := (real_vector (alpha z)).
Notation u := (real_vector (shifts z)).
Notation c := (real_vector (point z)).

(** * What the witness stands for, in real numbers *)

Definition dual_size : R :=
  match data p with
  | Features D X (Some ratio) => if (ratio =? 1)%Q then 0 else
      2 * elastic_net_conjugate D (weights n a (real_matrix (points p X)) (sign F)) (Q2R ratio)
  | _ => quadratic_form n (fun k => a k * sign F k) (gram_of p)
  end.

Definition primal_size : R :=
  match data p with
  | Features D _ None => dot D c c
  | Features D _ (Some ratio) => 2 * elastic_net D c (Q2R ratio)
  | _ => quadratic_form n c (gram_of p)
  end.

Definition surplus_at : vector :=
  match data p with
  | Features D X _ => surplus F D (real_matrix (points p X)) c u
  | _ => surplus F n (gram_of p) c u
  end.

Definition w_of (phi : matrix) : vector :=
  match data p with Features _ _ _ => c | _ => combination n c phi end.

Lemma surplus_of_features D phi : features_of p D phi ->
  \all_(k < n) surplus_at k = surplus F D phi (w_of phi) u k.
Proof.
  intros Hphi k Hk.
  assert (Hvalue : dot n c (gram_of p k) = dot D (combination n c phi) (phi k)).
  { rewrite (dot_comm D), dot_combination. apply sum_ext. intros j Hj.
    now rewrite (features_have_the_gram _ _ _ Hphi). }
  unfold surplus_at, features_of, w_of, surplus, term_surplus, discriminant, dot in *.
  destruct (data p); [now destruct Hphi as [-> ->] | now rewrite Hvalue ..].
Qed.

Lemma value_of_features D phi size : features_of p D phi ->
  primal_value F size surplus_at u = primal_value F size (surplus F D phi (w_of phi) u) u.
Proof.
  intros Hphi. rewrite !primal_by_terms. do 2 f_equal. termwise k Hk.
  now rewrite (surplus_of_features D phi).
Qed.

Definition is_dense : Prop := forall D X ratio, data p <> Features D X (Some ratio).

Lemma size_of_features D phi :
  is_dense -> features_of p D phi -> primal_size = dot D (w_of phi) (w_of phi).
Proof.
  intros Hdense Hphi. pose proof (form_ext _ c _ _ (features_have_the_gram _ _ _ Hphi)) as Hform.
  rewrite form_of_features in Hform. unfold is_dense, features_of, primal_size, w_of in *.
  destruct (data p) as [? ? [?|] | | | |];
    [now edestruct Hdense | now destruct Hphi as [-> _] | easy ..].
Qed.

Definition meets_margins : Prop := kind F = Hard -> \all_(k < n) 0 <= surplus_at k.

Lemma margins_of_features D phi :
  features_of p D phi -> meets_margins -> feasible (primal F D phi (w_of phi, u)).
Proof. intros Hphi H Hhard k Hk. rewrite <- surplus_of_features by easy. now apply H. Qed.

Lemma primal_is_reached D phi : is_dense -> features_of p D phi -> meets_margins ->
  values (primal F D phi) (primal_value F primal_size surplus_at u).
Proof.
  intros Hdense Hphi Hmargins. exists (w_of phi, u). split; [now apply margins_of_features|].
  now rewrite (value_of_features D phi), (size_of_features D phi).
Qed.

Lemma dual_feasible_sound : dual_is_feasible p z = true -> feasible (dual F (gram_of p) a).
Proof.
  intros [Hdomain Htotals]%andb_prop. split.
  - intros k Hk. pose proof (every_true _ _ Hdomain k Hk) as H. cbv beta in H.
    unfold in_domain. simpl. destruct (qkind (shape p)); now passed.
  - intros g Hg. pose proof (every_true _ _ Htotals g Hg) as H. cbv beta in H. passed.
    now rewrite real_product in H.
Qed.

Lemma dual_is_reached : is_dense -> dual_is_feasible p z = true ->
  values (dual F (gram_of p)) (dual_value F dual_size a).
Proof.
  intros Hdense H. exists a. split; [now apply dual_feasible_sound|].
  unfold dual_size, is_dense in *.
  destruct (data p) as [? ? [?|] | | | |]; [now edestruct Hdense | easy ..].
Qed.

Lemma totals_zero_sound : totals_are_zero p = true -> \all_(g < offsets F) total F g = 0.
Proof. intros H g Hg. pose proof (every_true _ _ H g Hg) as E. cbv beta in E. now passed. Qed.

(** By weak duality, each value of the dual is below each value of the primal. *)
Lemma values_in_order D phi s t :
  features_of p D phi -> values (dual F (gram_of p)) s -> values (primal F D phi) t -> s <= t.
Proof.
  intros Hphi%features_have_the_gram (multipliers & Hdual & ->) ([w b] & Hprimal & ->).
  now apply weak_duality.
Qed.

(** * Under a rational kernel, the checker computes those numbers *)

Lemma real_sums D X : real_vector (sums p z D X) = weights n a (real_matrix (points p X)) (sign F).
Proof. unfold sums. now rewrite stored_same, weights_agrees. Qed.

Lemma real_coefficients : real_vector (coefficients p z) = fun k => a k * sign F k.
Proof. unfold coefficients. now rewrite stored_same, real_product. Qed.

Lemma real_offset k :
  Q2R (\qsum_(g < qoffsets (shape p)) shifts z g * qmember (shape p) g k) = offset_of F u k.
Proof. unfold offset_of. simpl. same_expression. Qed.

Hypothesis Hkernel : has_rational_kernel p = true.

Lemma real_dual_norm : Q2R (dual_norm p (qgram p) z) = dual_size.
Proof.
  pose proof (real_gram p Hkernel) as HG. unfold dual_norm, dual_size.
  destruct (data p) as [D X [ratio|] | | | |] eqn:E; [destruct Qeq_bool | ..];
    autorewrite with real; rewrite ?real_sums, ?real_coefficients, ?HG; try easy.
  unfold gram_of. rewrite E. symmetry. apply (form_of_features n D _ (real_matrix (points p X))).
Qed.

Lemma real_primal_norm : Q2R (primal_norm p (qgram p) z) = primal_size.
Proof.
  unfold primal_norm, primal_size. rewrite <- (real_gram p Hkernel).
  destruct (data p) as [D X [ratio|] | | | |]; now autorewrite with real.
Qed.

Lemma real_discriminant D w b X k :
  Q2R (qdiscriminant D w b X k) = dot D (real_vector w) (real_matrix X k) + Q2R b.
Proof. apply (equal_f (discriminant_agrees D w b X)). Qed.

Lemma real_surplus : real_vector (qsurplus p (qgram p) z) = surplus_at.
Proof.
  unfold qsurplus, surplus_at, surplus. rewrite term_surplus_agrees, <- (real_gram p Hkernel).
  destruct (data p); f_equal; extensionality k; unfold real_vector at 1;
    now rewrite real_discriminant, real_offset.
Qed.

Lemma primal_feasible_sound : primal_is_feasible p (qgram p) z = true -> meets_margins.
Proof.
  unfold primal_is_feasible. intros Hfeasible Hhard k Hk. simpl in Hhard.
  rewrite Hhard in Hfeasible.
  pose proof (every_true _ _ Hfeasible k Hk) as H. cbv beta in H. rewrite <- real_surplus.
  now passed.
Qed.

Hypothesis Hloss : has_rational_loss p = true.

Lemma real_lower : Q2R (dual_at p z (dual_norm p (qgram p) z)) = dual_value F dual_size a.
Proof.
  rewrite <- real_dual_norm. unfold dual_at, dual_value, has_rational_loss in *. simpl.
  destruct (qkind (shape p)); now autorewrite with real.
Qed.

Lemma real_upper :
  Q2R (primal_at p (qgram p) z (primal_norm p (qgram p) z))
    = primal_value F primal_size surplus_at u.
Proof.
  rewrite <- real_primal_norm, <- real_surplus.
  unfold primal_at, primal_value, has_rational_loss in *. simpl.
  destruct (qkind (shape p)); now autorewrite with real.
Qed.

End Bounds.
