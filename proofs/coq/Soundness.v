(** What the checker accepts is true. *)

Require Import Checker Gram Duality GeneralForm Bounds Lifting.

Lemma lub_between (E : R -> Prop) low high : E low -> (forall t, E t -> t <= high) ->
  (exists v, is_lub E v) /\ forall v, is_lub E v -> low <= v <= high.
Proof.
  intros Hlow Hhigh. split; [destruct (completeness E) as [v Hv]; eauto; now exists high|].
  intros v [Habove Hleast]. auto.
Qed.

Lemma glb_between (E : R -> Prop) low high : E high -> (forall t, E t -> low <= t) ->
  (exists v, is_glb E v) /\ forall v, is_glb E v -> low <= v <= high.
Proof.
  intros Hhigh Hlow. destruct (lub_between (fun t => E (- t)) (- high) (- low)) as [[v Hv] H].
  - now rewrite Ropp_involutive.
  - intros t Ht%Hlow. lra.
  - split; [exists (- v); unfold is_glb; now rewrite Ropp_involutive|]. intros u Hu%H. lra.
Qed.

Definition encloses (p : problem) (low high : Q) : Prop :=
  (exists v, is_optimum p v) /\ forall v, is_optimum p v -> Q2R low <= v <= Q2R high.

Lemma encloses_wider (best : R -> Prop) a b low high :
  low <= a -> b <= high -> (exists v, best v) /\ (forall v, best v -> a <= v <= b) ->
  (exists v, best v) /\ forall v, best v -> low <= v <= high.
Proof. intros ? ? [? H]. split; [easy|]. intros v Hv%H. lra. Qed.

(** * One part, whichever arithmetic bounds its two objectives *)

Section Part.
Variables (p : problem) (z : witness) (low high : Q).
Notation q := (lifted p z).

Definition is_low := Q2R low <= dual_value (form_of p) (dual_size p z) (real_vector (alpha z)).
Definition is_high := meets_margins q z /\
  primal_value (form_of q) (primal_size q z) (surplus_at q z) (real_vector (shifts z)) <= Q2R high.

Lemma lifted_rows : count_rows q = count_rows p.
Proof. unfold lifted. now destruct (data p). Qed.

Lemma dense_sound : is_dense p -> is_mercer (data q) (count_rows p) z = true ->
  dual_is_feasible p z = true -> lifting_is_sound p z high = true -> is_low -> is_high ->
  encloses p low high.
Proof.
  rewrite <- lifted_rows. intros Hdense (D & phi & Hphi)%terms_have_features Hdual Hlift Hlow.
  intros [Hmargins Hhigh]. apply (dual_is_reached p z Hdense) in Hdual.
  assert (Hstill : is_dense q) by (unfold lifted; destruct (data p); easy).
  pose proof (fun D phi Hphi => primal_is_reached q z D phi Hstill Hphi Hmargins) as Hprimal.
  unfold is_low in Hlow. set (a := dual_value _ _ _) in *. set (b := primal_value _ _ _ _) in *.
  clearbody a b.
  assert (Hplain : q = p -> forall D phi, features_of p D phi ->
    (exists v, is_glb (values (primal (form_of p) D phi)) v) /\
    forall v, is_glb (values (primal (form_of p) D phi)) v -> Q2R low <= v <= Q2R high).
  { intros E width psi Hpsi. rewrite E in Hprimal. apply (encloses_wider _ a b); try easy.
    apply glb_between; [auto|]. intros t. now apply values_in_order. }
  unfold encloses, is_optimum, lifting_is_sound, is_dense in *.
  destruct (data p) as [? ? [?|] | | | |] eqn:Hdata; [now edestruct Hdense | ..].
  5:{ apply andb_prop in Hlift as [Hpay Henough]. apply (encloses_wider _ a (Q2R high)); [lra ..|].
      apply lub_between; [easy|]. apply (lifted_bound p z _ _ Hdata Hpay _ Henough).
      intros t Ht. pose proof (values_in_order q D phi t b Hphi Ht (Hprimal _ _ Hphi)). lra. }
  all: assert (E : q = p) by (unfold lifted; now rewrite Hdata); rewrite E in Hphi.
  all: split; [destruct (Hplain E _ _ Hphi) as [[v Hv] _]; eauto|].
  all: intros v (width & psi & Hpsi & Hv); now apply (Hplain E _ _ Hpsi).
Qed.

Lemma sparse_sound D X ratio : data p = Features D X (Some ratio) ->
  dual_is_feasible p z = true -> sums_are_allowed p z = true -> is_low -> is_high ->
  encloses p low high.
Proof.
  intros Hdata Hdual%dual_feasible_sound Hsums Hlow. unfold is_high.
  replace q with p by (unfold lifted; now rewrite Hdata). intros [Hmargins Hhigh].
  set (phi := real_matrix (points p X)).
  assert (Hphi : features_of p D phi) by (unfold features_of; now rewrite Hdata).
  unfold encloses, is_optimum. rewrite Hdata.
  apply (encloses_wider _ _ _ _ _ Hlow Hhigh), glb_between.
  - exists (w_of p z phi, real_vector (shifts z)).
    split; [now apply (margins_of_features p z D phi)|].
    rewrite (value_of_features p z D phi) by easy. unfold w_of, primal_size. now rewrite Hdata.
  - intros t ([w u] & Hfeasible & ->).
    apply (duality_for_any_penalty _ _ _ _ _ _ _ _ _ Hfeasible Hdual).
    unfold dual_size, sums_are_allowed in *. rewrite Hdata in *.
    change (terms _) with (qterms (shape p)).
    rewrite <- (real_sums p z D X). destruct (ratio =? 1)%Q eqn:Hl1; passed.
    + rewrite Hl1. enough (dot D w (real_vector (sums p z D X)) <= elastic_net D w 1) by lra.
      apply l1_pairing. intros l Hl. pose proof (every_true _ _ Hsums l Hl) as H. cbv beta in H.
      now passed.
    + pose proof (elastic_pairing D w (real_vector (sums p z D X)) (Q2R ratio)). lra.
Qed.

Definition is_right (found : outcome) : Prop :=
  mercer found = true -> has_lower found = true -> has_upper found = true ->
  encloses p (lower found) (upper found).

Lemma part_sound below above : (below = true -> above = true -> is_low /\ is_high) ->
  is_right (outcome_for p z low high below above).
Proof.
  intros H Hmercer [[Hdual Hsums]%andb_prop Hbelow]%andb_prop [Hlift Habove]%andb_prop.
  destruct (H Hbelow Habove). destruct (data p) as [D X [ratio|] | | | |] eqn:Hdata;
    [now apply (sparse_sound D X ratio) | apply dense_sound; try easy; unfold is_dense;
      now rewrite Hdata ..].
Qed.

End Part.

Lemma exact_part_sound part : is_right (fst part) (outcome_of part).
Proof.
  destruct part as [p z]. unfold outcome_of.
  replace (match data p with Indefinite _ _ => _ | _ => qgram p end)
    with (qgram (lifted p z)) by (unfold lifted; now destruct (data p)).
  apply part_sound. cbn [fst]. intros [Hkernel Hloss]%andb_prop Hfeasible.
  assert (has_rational_kernel (lifted p z) = true /\ has_rational_loss (lifted p z) = true) as [? ?]
    by (unfold lifted; now destruct (data p)).
  unfold is_low, is_high. rewrite real_lower, real_upper by easy.
  repeat split; [lra | now apply primal_feasible_sound | lra].
Qed.

(** * All the parts *)

Section Parts.
Context {A : Type} (problem_of : A -> problem) (evaluated : A -> outcome).
Hypothesis Hright : forall part, is_right (problem_of part) (evaluated part).

Lemma parts_sound parts (found := map evaluated parts) :
  forallb mercer found = true -> forallb has_lower found = true -> forallb has_upper found = true ->
  (exists optima, Forall2 is_optimum (map problem_of parts) optima) /\
  forall optima, Forall2 is_optimum (map problem_of parts) optima ->
    Q2R (fold_right Qplus 0%Q (map lower found)) <= total_of optima
    <= Q2R (fold_right Qplus 0%Q (map upper found)).
Proof.
  subst found. induction parts as [|part parts IH]; cbn [map forallb fold_right].
  - split; [now exists nil|]. intros optima Hnone. inversion Hnone.
    rewrite real_integer. simpl. lra.
  - intros [Hm Hms]%andb_prop [Hl Hls]%andb_prop [Hu Hus]%andb_prop.
    destruct (Hright part Hm Hl Hu) as [[v Hv] Hone], (IH Hms Hls Hus) as [[vs Hvs] Hrest].
    split; [exists (v :: vs); now constructor|]. intros optima Hall.
    inversion Hall as [|? first ? others Hfirst Hothers]. rewrite !Q2R_plus.
    specialize (Hone _ Hfirst). specialize (Hrest _ Hothers).
    change (total_of (first :: others)) with (first + total_of others). lra.
Qed.

Lemma verdict_sound parts scale low high :
  verdict_of (map evaluated parts) scale low high = Accepted ->
  optima_between (map problem_of parts) scale low high.
Proof.
  unfold verdict_of. destruct (forallb mercer _) eqn:Hmercer; [|easy].
  destruct (_ && _ && _) eqn:Hlow; [|easy]. destruct (forallb has_upper _ && _) eqn:Hhigh; [|easy].
  intros _. passed. destruct (parts_sound parts) as [Hexists Hbetween]; try easy.
  split; [easy|]. intros optima Hall%Hbetween. nra.
Qed.

End Parts.

Lemma check_optimum_sound parts scale low high :
  check_optimum parts scale low high = Accepted -> optima_between (map fst parts) scale low high.
Proof. apply verdict_sound, exact_part_sound. Qed.

(** * No solution *)

Lemma cancels_sound p z (n := qterms (shape p)) : cancels p z = true ->
  \all_(k < n) weights n (real_vector (alpha z)) (gram_of p) (sign (form_of p)) k = 0.
Proof.
  intros H k Hk. transitivity (\sum_(j < n) real_vector (coefficients p z) j * gram_of p j k);
    [now rewrite real_coefficients|].
  pose proof (real_gram p) as HG. unfold cancels, has_rational_kernel in *.
  destruct (data p) as [D X ? | | | |] eqn:Hdata.
  2,4,5: rewrite <- HG by easy; pose proof (real_eq _ _ (every_true _ _ H k Hk)) as E;
    rewrite real_integer in E; rewrite <- E; symmetry; same_expression.
  - unfold gram_of. rewrite Hdata, real_coefficients.
    etransitivity; [apply (kernel_expansion n D _ (real_matrix (points p X)))|].
    apply sum_zero. intros l Hl. pose proof (every_true _ _ H l Hl) as E. cbv beta in E. passed.
    apply Rmult_eq_0_compat_r. rewrite <- E. symmetry. apply (equal_f (real_sums p z D X)).
  - unfold gram_of, real_vector.
    rewrite <- (sum_on_rows p (count_rows p) _ (fun r => kernel_of (data p) r (row p k))) by easy.
    apply sum_zero. intros r Hr. pose proof (every_true _ _ H r Hr) as E. cbv beta in E. passed.
    rewrite E. ring.
Qed.

Lemma check_overlap_sound p z : check_overlap p z = Accepted -> has_no_solution p.
Proof.
  unfold check_overlap. destruct (qkind (shape p)) eqn:Hkind; try easy.
  destruct (_ && _ && _ && _) eqn:Htests; [intros _ | easy].
  apply andb_prop in Htests as [[[Hfeasible Htotals]%andb_prop Hcancels]%andb_prop Hgain]. passed.
  apply dual_feasible_sound in Hfeasible. pose proof (totals_zero_sound p Htotals) as Hfree.
  pose proof (cancels_sound p z Hcancels) as Hzero. set (a := real_vector (alpha z)) in *.
  assert (Hbend : bend (form_of p) (gram_of p) a = 0).
  { unfold bend, conjugate, quadratic_form. simpl. rewrite Hkind, !sum_zero; [lra | easy |].
    intros k Hk. now apply Rmult_eq_0_compat_r, Hzero. }
  assert (Hunbounded : forall M, exists t, values (dual (form_of p) (gram_of p)) t /\ M < t).
  { intros M. set (gain := dot _ _ _) in Hgain. pose proof (Rle_abs M). pose proof (Rabs_pos M).
    exists (Rabs M + 1). split; [|lra]. exists (fun k => (Rabs M + 1) / gain * a k). split.
    - apply scaled_feasible; try easy; try (simpl; congruence). apply Rlt_le, Rdiv_lt_0_compat; lra.
    - rewrite scaled_objective, Hbend by (easy || simpl; congruence).
      change (dot _ a _) with gain. field. lra. }
  repeat split; [| |easy].
  - intros D phi Hphi w u Hprimal.
    destruct (Hunbounded (objective (primal (form_of p) D phi (w, u)))) as (t & Ht & Habove).
    apply (Rlt_not_le _ _ Habove), (values_in_order p D phi); [easy .. | now exists (w, u)].
  - intros c u Hprimal. destruct Hfeasible as [Hdomain Hmeets].
    pose proof (priced_surplus (form_of p) (qterms (shape p)) (gram_of p) a c u Hmeets) as H.
    unfold dot in H, Hgain. rewrite (sum_zero (offsets _)), (sum_zero (qterms _)) in H
      by (intros; apply Rmult_eq_0_compat_l; auto).
    enough (0 <= 0 + 0 - \sum_(k < terms (form_of p)) a k * target (form_of p) k)
      by (simpl in *; lra).
    rewrite <- H. apply sum_nonneg. intros k Hk. apply Rmult_le_pos; [now apply Hdomain | auto].
Qed.
