(** What the checker accepts is true. *)

Require Import Checker Gram GeneralForm Bounds Lifting.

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

Lemma plain_sound p z (found := plain_outcome p z) :
  (forall D X ratio, data p <> Features D X (Some ratio)) ->
  mercer found = true -> has_lower found = true -> has_upper found = true ->
  encloses p (lower found) (upper found).
Proof.
  intros Hdense. unfold found, plain_outcome.
  replace (match data p with Indefinite _ _ => _ | _ => qgram p end)
    with (qgram (lifted p z)) by (unfold lifted; now destruct (data p)).
  cbn [mercer has_lower has_upper lower upper].
  intros (D & phi & Hphi)%mercer_has_features Hlow%lower_bound_sound [Hfeasible Hlift]%andb_prop.
  pose proof (fun D phi Hphi => upper_bound_sound _ z D phi Hphi Hfeasible) as Hhigh.
  set (low := lower_bound _ _ _) in *. set (high := upper_bound _ _ _) in *. clearbody low high.
  assert (Hplain : lifted p z = p -> forall D phi, features_of p D phi ->
    (exists v, is_glb (values (primal (form_of p) D phi)) v) /\
    forall v, is_glb (values (primal (form_of p) D phi)) v -> Q2R low <= v <= Q2R high).
  { intros E width psi Hpsi. rewrite E in Hhigh. apply glb_between; [auto|].
    intros t. now apply values_in_order. }
  unfold encloses, is_optimum, lifting_is_sound in *.
  destruct (data p) as [? ? [?|] | | |] eqn:Hdata; [now edestruct Hdense | ..].
  4:{ apply andb_prop in Hlift as [Hpay Henough]. apply lub_between; [easy|].
      apply (lifted_bound p z _ _ Hdata Hpay _ Henough). eauto using values_in_order. }
  all: assert (E : lifted p z = p) by (unfold lifted; now rewrite Hdata); rewrite E in Hphi.
  all: split; [destruct (Hplain E _ _ Hphi) as [[v Hv] _]; eauto|].
  all: intros v (width & psi & Hpsi & Hv); now apply (Hplain E _ _ Hpsi).
Qed.

Lemma sparse_sound p z D X ratio (found := sparse_outcome p z D X ratio) :
  data p = Features D X (Some ratio) -> has_lower found = true -> has_upper found = true ->
  encloses p (lower found) (upper found).
Proof.
  intros Hdata [[Hdual%dual_feasible_sound Hratio]%andb_prop Hsums]%andb_prop Hprimal.
  set (phi := real_matrix (points p X)).
  assert (Hphi : features_of p D phi) by (unfold features_of; now rewrite Hdata).
  unfold encloses, is_optimum. rewrite Hdata. cbn [found sparse_outcome lower upper].
  apply glb_between.
  - exists (w_of p z phi, real_vector (shifts z)). split; [now apply primal_feasible_sound|].
    rewrite (real_primal_at p z D phi) by easy. unfold w_of. rewrite Hdata.
    now autorewrite with real.
  - intros t ([w u] & Hfeasible & ->). rewrite real_dual_at.
    apply (duality_for_any_penalty _ _ _ _ _ _ _ _ _ Hfeasible Hdual).
    replace (weights _ _ _ _) with (real_vector (sums p z D X))
      by (unfold sums; now rewrite stored_same, weights_agrees).
    destruct (ratio =? 1)%Q eqn:Hl1; passed; autorewrite with real.
    + rewrite Hl1. enough (dot D w (real_vector (sums p z D X)) <= elastic_net D w 1) by lra.
      apply l1_pairing. intros l Hl. pose proof (every_true _ _ Hsums l Hl) as H. cbv beta in H.
      now passed.
    + pose proof (elastic_pairing D w (real_vector (sums p z D X)) (Q2R ratio)). lra.
Qed.

Lemma part_sound p z (found := outcome_of (p, z)) :
  mercer found = true -> has_lower found = true -> has_upper found = true ->
  encloses p (lower found) (upper found).
Proof.
  unfold found, outcome_of. destruct (data p) as [D X [ratio|] | | |] eqn:Hdata;
    [intros _; now apply sparse_sound | apply plain_sound; now rewrite Hdata ..].
Qed.

Lemma parts_sound parts (found := map outcome_of parts) :
  forallb mercer found = true -> forallb has_lower found = true -> forallb has_upper found = true ->
  (exists optima, Forall2 is_optimum (map fst parts) optima) /\
  forall optima, Forall2 is_optimum (map fst parts) optima ->
    Q2R (fold_right Qplus 0%Q (map lower found)) <= total_of optima
    <= Q2R (fold_right Qplus 0%Q (map upper found)).
Proof.
  subst found. induction parts as [|[p z] parts IH]; cbn [map forallb fold_right fst].
  - split; [now exists nil|]. intros optima Hnone. inversion Hnone.
    rewrite real_integer. simpl. lra.
  - intros [Hm Hms]%andb_prop [Hl Hls]%andb_prop [Hu Hus]%andb_prop.
    destruct (part_sound p z Hm Hl Hu) as [[v Hv] Hone], (IH Hms Hls Hus) as [[vs Hvs] Hrest].
    split; [exists (v :: vs); now constructor|]. intros optima Hall.
    inversion Hall as [|? first ? others Hfirst Hothers]. rewrite !Q2R_plus.
    specialize (Hone _ Hfirst). specialize (Hrest _ Hothers).
    change (total_of (first :: others)) with (first + total_of others). lra.
Qed.

Lemma check_optimum_sound parts scale low high :
  check_optimum parts scale low high = Accepted ->
  (exists optima, Forall2 is_optimum (map fst parts) optima) /\
  forall optima, Forall2 is_optimum (map fst parts) optima ->
    Q2R low <= Q2R scale * total_of optima <= Q2R high.
Proof.
  unfold check_optimum. destruct (forallb mercer _) eqn:Hmercer; [|easy].
  destruct (_ && _ && _) eqn:Hlow; [|easy]. destruct (forallb has_upper _ && _) eqn:Hhigh; [|easy].
  intros _. passed. destruct (parts_sound parts) as [Hexists Hbetween]; try easy.
  split; [easy|]. intros optima Hall%Hbetween. nra.
Qed.

Lemma check_overlap_sound p z : check_overlap p z = Accepted -> has_no_solution p.
Proof.
  unfold check_overlap. destruct (qkind (shape p)) eqn:Hkind; try easy.
  destruct (_ && _ && _ && _) eqn:Htests; [intros _ | easy].
  apply andb_prop in Htests as [[[Hfeasible Htotals]%andb_prop Hnorm]%andb_prop Hgain]. passed.
  rewrite real_dual_norm in Hnorm. set (a := real_vector (alpha z)) in *.
  assert (Hbend : bend (form_of p) (gram_of p) a = 0).
  { unfold bend, conjugate. simpl in *. rewrite Hkind, Hnorm, sum_zero by easy. lra. }
  assert (Hunbounded : forall M, exists t, values (dual (form_of p) (gram_of p)) t /\ M < t).
  { intros M. set (gain := dot _ _ _) in Hgain. pose proof (Rle_abs M). pose proof (Rabs_pos M).
    exists (Rabs M + 1). split; [|lra]. exists (fun k => (Rabs M + 1) / gain * a k). split.
    - apply scaled_feasible;
        [now apply totals_zero_sound | | simpl; congruence | now apply dual_feasible_sound].
      apply Rlt_le, Rdiv_lt_0_compat; lra.
    - rewrite scaled_objective, Hbend. change (dot _ a _) with gain. field. lra. }
  split; [|easy]. intros D phi Hphi w u Hprimal.
  destruct (Hunbounded (objective (primal (form_of p) D phi (w, u)))) as (t & Ht & Habove).
  apply (Rlt_not_le _ _ Habove), (values_in_order p D phi); [easy .. | now exists (w, u)].
Qed.
