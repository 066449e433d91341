(** Under an indefinite table, the dual is below that of the lifted problem. *)

Require Import Checker Gram GeneralForm Bounds.

(** * Scaling the multipliers *)

Section Scaling.
Variables (F : form) (K : matrix) (a : vector).
Hypothesis (Htotals : \all_(g < offsets F) total F g = 0) (Hloss : kind F <> Logistic).

Definition bend : R := quadratic_form (terms F) (fun k => a k * sign F k) K / 2
  + \sum_(k < terms F) conjugate F (cost F k) (a k).

Lemma scaled_objective t :
  objective (dual F K (fun k => t * a k)) = t * dot (terms F) a (target F) - t * t * bend.
Proof.
  simpl. rewrite dual_by_terms, <- sum_minus. unfold bend.
  replace (quadratic_form _ (fun k => t * a k * sign F k) K)
    with (t * t * quadratic_form (terms F) (fun k => a k * sign F k) K)
    by (rewrite !form_double; termwise i Hi; termwise j Hj; ring).
  replace (\sum_(k < terms F) t * a k * target F k) with (t * dot (terms F) a (target F))
    by (unfold dot; termwise k Hk; ring).
  replace (\sum_(k < terms F) conjugate F (cost F k) (t * a k))
    with (t * t * (\sum_(k < terms F) conjugate F (cost F k) (a k)))
    by (termwise k Hk; unfold conjugate, Rdiv; destruct (kind F); (easy || ring)).
  lra.
Qed.

Lemma scaled_feasible t : 0 <= t -> (kind F = Hinge -> t <= 1) ->
  feasible (dual F K a) -> feasible (dual F K (fun k => t * a k)).
Proof.
  intros Ht Hcap [Hdomain Hmeets]. split.
  - intros k Hk. destruct (Hdomain k Hk) as [Hsign H]. split; [nra|].
    destruct (kind F); try easy. specialize (Hcap eq_refl). nra.
  - intros g Hg. specialize (Hmeets g Hg). rewrite Htotals in * by easy.
    rewrite <- (Rmult_0_r t), <- Hmeets. unfold imbalance. termwise k Hk. ring.
Qed.

(** If a spends more than [most], then scaling it down to [most] does not lower the objective. *)
Lemma within_budget most U : (\all_(k < terms F) target F k = 1) -> 0 < most -> 2 * U <= most ->
  (forall b, feasible (dual F K b) -> sum (terms F) b <= most -> objective (dual F K b) <= U) ->
  feasible (dual F K a) -> objective (dual F K a) <= U.
Proof.
  intros Htargets Hmost Henough Hbound Ha.
  destruct (Rle_dec (sum (terms F) a) most) as [|Hover%Rnot_le_lt]; [auto|].
  set (A := sum (terms F) a) in *. set (t := most / A).
  assert (Ht : t * A = most) by (unfold t; field; lra). assert (0 < t < 1) by nra.
  assert (HA : dot (terms F) a (target F) = A).
  { apply sum_ext. intros. rewrite Htargets by easy. ring. }
  assert (Hscaled : objective (dual F K (fun k => t * a k)) <= U).
  { apply Hbound; [apply scaled_feasible; (easy || lra) | rewrite <- sum_scale; fold A; lra]. }
  replace a with (fun k => 1 * a k) by (extensionality k; ring).
  rewrite scaled_objective, HA in *.
  assert (A <= 2 * t * bend) by nra. assert (0 <= bend) by nra.
  assert (A <= (1 + t) * bend) by nra. nra.
Qed.

End Scaling.

(** * Each term pays for the lift *)

Section Lifting.
Variables (p : problem) (z : witness) (rows : nat) (K : qmatrix).
Hypothesis (Hdata : data p = Indefinite rows K) (Hpay : terms_can_pay p z = true).

Notation n := (qterms (shape p)).
Notation F := (form_of p).
Notation F' := (form_of (lifted p z)).
Notation d := (Q2R (lift z)).

Definition in_budget (a : vector) : Prop :=
  forall most, budget z = Some most -> sum n a <= Q2R most.

(** Terms that share a row pull it in opposite ways, so the lift adds at most d |a|^2. *)
Lemma lifted_norm a (c := fun k => a k * sign F k) : (\all_(k < n) 0 <= a k) ->
  quadratic_form n c (gram_of (lifted p z)) <=
  quadratic_form n c (gram_of p) + \sum_(k < n) d * (a k * a k).
Proof.
  intros Ha. unfold terms_can_pay in Hpay. apply andb_prop in Hpay as [[Hd Hrows]%andb_prop _].
  rewrite !form_double. termwise j Hj.
  rewrite <- (sum_delta n j (fun k => d * (a j * a k)) Hj). termwise k Hk.
  pose proof (every_true _ _ (every_true _ _ Hrows j Hj) k Hk) as H. cbv beta in H.
  assert (Hweight : 0 <= d * (a j * a k)) by (passed; auto using Rmult_le_pos).
  unfold gram_of, lifted, c, delta. rewrite Hdata. simpl. unfold real_matrix, real_vector, mirrored.
  destruct (Nat.eqb_spec (max (row p k) (row p j)) (min (row p k) (row p j))) as [Hsame|].
  - replace (row p j =? row p k)%nat with true in H by (symmetry; apply Nat.eqb_eq; lia).
    rewrite Q2R_plus. destruct (Nat.eqb_spec j k), Nat.eq_dec; try easy; passed; nra.
  - destruct Nat.eq_dec; lra.
Qed.

Lemma dearer_term k a : (k < n)%nat -> in_domain F (cost F k) a ->
  (forall most, budget z = Some most -> a <= Q2R most) ->
  in_domain F' (cost F' k) a /\
  a * target F k - conjugate F (cost F k) a + d * (a * a) / 2 <=
  a * target F' k - conjugate F' (cost F' k) a.
Proof.
  intros Hk [Ha Hdomain] Hbudget. unfold terms_can_pay in Hpay.
  apply andb_prop in Hpay as [[Hd _]%andb_prop Hkind]. passed.
  assert (Hcap : kind F <> Squared -> a <= Q2R (cap p z k)).
  { unfold cap. simpl in *. destruct (qkind (shape p)), (budget z); try easy; auto.
    intros _. rewrite real_min. apply Rmin_glb; auto. }
  assert (0 <= d * a) by nra.
  unfold lifted, in_domain, conjugate. rewrite Hdata. simpl in *. unfold real_vector in *.
  destruct (qkind (shape p)) eqn:Hloss; autorewrite with real.
  - specialize (Hcap ltac:(easy)). nra.
  - pose proof (every_true _ _ Hkind k Hk) as Hsmall. cbv beta in Hsmall. passed.
    repeat split; [easy | apply Rdiv_lt_0_compat; lra | right; field; lra].
  - specialize (Hcap ltac:(easy)). repeat split; nra.
  - unfold cap in *. rewrite Hloss in *. repeat split; nra.
Qed.

Lemma below_the_lifted a : feasible (dual F (gram_of p) a) -> in_budget a ->
  exists t, values (dual F' (gram_of (lifted p z))) t /\ objective (dual F (gram_of p) a) <= t.
Proof.
  intros [Hdomain Htotals] Hbudget. assert (Hsign : \all_(k < n) 0 <= a k) by apply Hdomain.
  assert (Heach : \all_(k < n) forall most, budget z = Some most -> a k <= Q2R most).
  { intros k Hk most E. eapply Rle_trans; [now apply (term_below_sum n) | auto]. }
  pose proof (fun k Hk => dearer_term k (a k) Hk (Hdomain k Hk) (Heach k Hk)) as Hterm.
  pose proof (lifted_norm a Hsign) as Hnorm. cbv zeta in Hnorm.
  assert (Hsame : terms F' = n /\ sign F' = sign F /\ meets_totals F' = meets_totals F).
  { unfold lifted. now rewrite Hdata. }
  destruct Hsame as (Hn & Hs & Hmeets).
  eexists. split; [exists a; split; [|reflexivity]|]; cbn [dual feasible objective].
  - rewrite Hn, Hmeets. split; [apply Hterm | easy].
  - rewrite !dual_by_terms, Hn, Hs. change (terms F) with n.
    enough (\sum_(k < n) (a k * target F k - conjugate F (cost F k) (a k))
            + (\sum_(k < n) d * (a k * a k)) / 2
            <= \sum_(k < n) (a k * target F' k - conjugate F' (cost F' k) (a k))) by lra.
    termwise k Hk. now apply Hterm.
Qed.

Lemma lifted_bound U : budget_is_enough p z U = true ->
  (forall t, values (dual F' (gram_of (lifted p z))) t -> t <= Q2R U) ->
  forall t, values (dual F (gram_of p)) t -> t <= Q2R U.
Proof.
  intros Henough Hbound t (a & Ha & ->).
  assert (Hwithin : forall b, feasible (dual F (gram_of p) b) -> in_budget b ->
                    objective (dual F (gram_of p) b) <= Q2R U).
  { intros b Hb Hbudget. destruct (below_the_lifted b Hb Hbudget) as (s & Hs%Hbound & Hle). lra. }
  unfold budget_is_enough, in_budget in *. destruct (budget z) as [most|]; [|now apply Hwithin].
  apply andb_prop in Henough as [[[Hmost Hloss]%andb_prop Htargets]%andb_prop Htotals]. passed.
  apply (within_budget F _ a (totals_zero_sound p Htotals)) with (Q2R most); try easy.
  - unfold has_rational_loss in Hloss. simpl. now destruct (qkind (shape p)).
  - intros k Hk. pose proof (every_true _ _ Htargets k Hk) as E. cbv beta in E. now passed.
  - intros b Hb Hsum. apply Hwithin; [easy|]. now intros ? [= <-].
Qed.

End Lifting.
