(** Each number that the checker computes is the objective at a feasible point. *)

Require Import Checker Gram GeneralForm.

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

Lemma real_gram p : real_matrix (qgram p) = gram_of p.
Proof.
  unfold qgram, gram_of. destruct (data p); try easy; [apply linear_kernel_agrees|].
  rewrite <- linear_kernel_agrees, <- polynomial_of_dot_agrees, stored_same.
  extensionality j. extensionality k. unfold real_matrix, real_vector.
  rewrite stored_same. apply Q2R_plus.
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

Lemma mercer_has_features p z : is_mercer p z = true -> exists D phi, features_of p D phi.
Proof.
  unfold is_mercer, features_of, gram_of. destruct (data p); intros H; [eauto | | | easy]; passed.
  - apply psd_iff_features, psd_sum; [now apply psd_polynomial | now apply psd_constant].
  - destruct (psd_has_features rows (real_matrix (mirrored K))) as [phi Hphi].
    { now apply (table_is_psd rows K z). }
    exists rows, (fun k => phi (row p k)). intros j Hj k Hk.
    apply Hphi; apply Nat.ltb_lt, (every_true _ (fun k => row p k <? rows)%nat H); easy.
Qed.

Section Bounds.
Variables (p : problem) (z : witness).
Notation F := (form_of p).
Notation n := (qterms (shape p)).
Notation a := (real_vector (alpha z)).

(** * The lower bound is a value of the dual *)

Lemma real_dual_norm :
  Q2R (dual_norm p (qgram p) z) = quadratic_form n (fun k => a k * sign F k) (gram_of p).
Proof.
  pose proof (real_gram p) as HG. unfold dual_norm, sums.
  destruct (data p) eqn:E; rewrite stored_same; autorewrite with real;
    [|now rewrite HG, real_product ..].
  unfold gram_of. now rewrite E, form_of_features.
Qed.

Lemma dual_feasible_sound : dual_is_feasible p z = true -> feasible (dual F (gram_of p) a).
Proof.
  intros [Hdomain Htotals]%andb_prop. split.
  - intros k Hk. pose proof (every_true _ _ Hdomain k Hk) as H. cbv beta in H.
    unfold in_domain. simpl. destruct (qkind (shape p)); now passed.
  - intros g Hg. pose proof (every_true _ _ Htotals g Hg) as H. cbv beta in H. passed.
    now rewrite real_product in H.
Qed.

Lemma real_dual_at norm_squared :
  Q2R (dual_at p z norm_squared) = dual_value F (Q2R norm_squared) a.
Proof.
  unfold dual_at, dual_value. simpl. destruct (qkind (shape p)); now autorewrite with real.
Qed.

Lemma lower_bound_sound :
  dual_is_feasible p z = true -> values (dual F (gram_of p)) (Q2R (lower_bound p (qgram p) z)).
Proof.
  intros H. exists a. split; [now apply dual_feasible_sound|].
  unfold lower_bound. now rewrite real_dual_at, real_dual_norm.
Qed.

Lemma totals_zero_sound : totals_are_zero p = true -> \all_(g < offsets F) total F g = 0.
Proof. intros H g Hg. pose proof (every_true _ _ H g Hg) as E. cbv beta in E. now passed. Qed.

(** * The upper bound is a value of the primal *)

Notation u := (real_vector (shifts z)).
Notation c := (real_vector (point z)).

(** The w that the witness stands for. *)
Definition w_of (phi : matrix) : vector :=
  match data p with Features _ _ _ => c | _ => combination n c phi end.

Lemma real_primal_norm D phi :
  features_of p D phi -> Q2R (primal_norm p (qgram p) z) = dot D (w_of phi) (w_of phi).
Proof.
  intros Hphi. pose proof (features_have_the_gram _ _ _ Hphi) as HG. rewrite <- real_gram in HG.
  pose proof (form_ext _ c _ _ HG) as Hform. rewrite form_of_features in Hform.
  unfold features_of, primal_norm, w_of in *.
  destruct (data p);
    [destruct Hphi as [-> _]; apply real_dot | now rewrite quadratic_form_agrees ..].
Qed.

Lemma real_discriminant D w b X k :
  Q2R (qdiscriminant D w b X k) = dot D (real_vector w) (real_matrix X k) + Q2R b.
Proof. apply (equal_f (discriminant_agrees D w b X)). Qed.

Lemma real_offset k :
  Q2R (\qsum_(g < qoffsets (shape p)) shifts z g * qmember (shape p) g k) = offset_of F u k.
Proof. unfold offset_of. simpl. same_expression. Qed.

Lemma real_surplus D phi : features_of p D phi ->
  \all_(k < n) real_vector (qsurplus p (qgram p) z) k = surplus F D phi (w_of phi) u k.
Proof.
  intros Hphi k Hk.
  assert (Hvalue : dot n c (real_matrix (qgram p) k) = dot D (combination n c phi) (phi k)).
  { rewrite real_gram, (dot_comm D), dot_combination. apply sum_ext. intros j Hj.
    now rewrite (features_have_the_gram _ _ _ Hphi). }
  unfold qsurplus, surplus. rewrite term_surplus_agrees. unfold term_surplus. do 2 f_equal.
  unfold features_of, w_of in *. unfold real_vector at 1.
  destruct (data p); rewrite real_discriminant, real_offset;
    [now destruct Hphi as [-> ->] | now rewrite Hvalue ..].
Qed.

Lemma primal_feasible_sound D phi : features_of p D phi ->
  primal_is_feasible p (qgram p) z = true -> feasible (primal F D phi (w_of phi, u)).
Proof.
  intros Hphi Hfeasible Hhard k Hk. rewrite <- real_surplus by easy.
  unfold primal_is_feasible in Hfeasible. simpl in Hhard. rewrite Hhard in Hfeasible.
  pose proof (every_true _ _ Hfeasible k Hk) as H. cbv beta in H. now passed.
Qed.

Lemma real_primal_at D phi norm_squared : features_of p D phi ->
  Q2R (primal_at p (qgram p) z norm_squared) =
  primal_value F (Q2R norm_squared) (surplus F D phi (w_of phi) u) u.
Proof.
  intros Hphi.
  transitivity (primal_value F (Q2R norm_squared) (real_vector (qsurplus p (qgram p) z)) u).
  - unfold primal_at, primal_value. simpl. destruct (qkind (shape p)); now autorewrite with real.
  - rewrite !primal_by_terms. do 2 f_equal. termwise k Hk. now rewrite (real_surplus D phi).
Qed.

Lemma upper_bound_sound D phi : features_of p D phi -> primal_is_feasible p (qgram p) z = true ->
  values (primal F D phi) (Q2R (upper_bound p (qgram p) z)).
Proof.
  intros Hphi Hfeasible. exists (w_of phi, u). split; [now apply primal_feasible_sound|].
  unfold upper_bound. now rewrite (real_primal_at D phi), (real_primal_norm D phi).
Qed.

(** By weak duality, each value of the dual is below each value of the primal. *)
Lemma values_in_order D phi s t :
  features_of p D phi -> values (dual F (gram_of p)) s -> values (primal F D phi) t -> s <= t.
Proof.
  intros Hphi%features_have_the_gram (multipliers & Hdual & ->) ([w b] & Hprimal & ->).
  now apply weak_duality.
Qed.

End Bounds.
