(** The verdicts that the checker accepts are true. *)

Require Import VerdictChecker Gram Duality GeneralForm KktRule Ranges Bounds ClassicalChoice.

Lemma some_true n test : some n test = true -> exists i, (i < n)%nat /\ test i = true.
Proof. intros (i & Hi%in_seq & H)%existsb_exists. exists i. split; [lia | easy]. Qed.

Lemma root_below s r : 0 <= r -> s <= r * r -> sqrt s <= r.
Proof. intros. rewrite <- (sqrt_square r) by easy. now apply sqrt_le_1_alt. Qed.

Lemma choose_each {B} (default : B) n (P : nat -> B -> Prop) :
  (\all_(k < n) exists b, P k b) -> exists f, \all_(k < n) P k (f k).
Proof.
  intros H. apply (choice (fun k b => (k < n)%nat -> P k b)). intros k.
  destruct (lt_dec k n) as [[b Hb]%H|]; [now exists b | now exists default].
Qed.

Section Sound.
Context {bits : precision}.
Variables (A : audit) (z : witness).
Hypothesis Hposed : is_well_posed A z = true.

Notation p := (subject A).
Notation F := (form_of p).
Notation n := (qterms (shape p)).
Notation u := (real_vector (model_offsets A)).
Notation eased := (Q2R (ease A)).

Lemma posed : is_mercer (data p) (rows A) z = true /\ (count_rows p <= rows A)%nat /\
  0 <= eased /\ 0 <= Q2R (cost_move A) < 1 /\ 0 <= Q2R (allowance A) /\
  (\all_(k < n) 0 < cost F k) /\ are_signs n (sign F).
Proof.
  unfold is_well_posed in Hposed. apply andb_prop in Hposed as [H Hterms]. passed.
  repeat split; try easy; [now apply Nat.leb_le | ..]; intros k Hk;
    pose proof (every_true _ _ Hterms k Hk) as [? [? | ?]%orb_prop]%andb_prop; passed; auto.
Qed.

Lemma features_exist : exists D psi, rows_have_features A D psi.
Proof.
  pose proof (mercer_has_features _ _ _ (proj1 posed)). unfold rows_have_features.
  destruct (data p); eauto.
Qed.

Lemma near_cost c k : Rabs (c - cost F k) <= Q2R (cost_move A) * cost F k <->
  Q2R (cheap A k) <= c <= Q2R (dear A k).
Proof.
  rewrite absolute_between. unfold cheap, dear. autorewrite with real. simpl. unfold real_vector.
  lra.
Qed.

Variables (D : nat) (psi : matrix).
Hypothesis Hpsi : rows_have_features A D psi.

Notation phi := (fun k => psi (row p k)).
Notation vec c := (combination (rows A) (real_vector c) psi).
Notation w := (vec (model A)).

(** * What the intervals hold *)

Lemma rows_gram : has_features (rows A) (kernel_of (data p)) D psi.
Proof.
  unfold rows_have_features in Hpsi. destruct (data p); try easy. now destruct Hpsi as [-> ->].
Qed.

Lemma row_is_there : \all_(k < n) (row p k < rows A)%nat.
Proof. intros k Hk%row_below_count. pose proof posed. lia. Qed.

Definition has_values (values : nat -> I.type) (v : vector) : Prop :=
  \all_(r < rows A) has (values r) (dot D v (psi r)).

Lemma has_times vectors c : has_values (products_for A vectors c) (vec c).
Proof.
  intros i Hi. rewrite <- kernel_expansion. erewrite sum_ext; [apply has_products|].
  intros r Hr. cbv beta. now rewrite rows_gram.
Qed.

Lemma has_inner c values v : has_values values v -> has (inner A c values) (dot D v (vec c)).
Proof. intros H. rewrite dot_combination. unfold inner. enclose. auto. Qed.

Lemma has_rise values v t : has_values values v -> \all_(k < n)
  has (rise A values t k) (sign F k * (dot D v (phi k) + offset_of F (real_vector t) k)).
Proof.
  intros H k Hk%row_is_there%H.
  apply has_mul, has_add; [apply has_q | easy | unfold offset_of; enclose].
Qed.

Lemma has_surplus values : has_values values w ->
  \all_(k < n) has (isurplus A values k) (surplus F D phi w u k).
Proof. intros H k Hk. apply has_sub, has_q. now apply has_rise. Qed.

Lemma real_written_out X c : psi = real_matrix X -> real_vector (written_out A D X c) = vec c.
Proof. intros ->. unfold written_out, combination. rewrite stored_same. same_expression. Qed.

Lemma real_least_slope ratio t :
  Q2R (qleast_slope A ratio t) = least_slope (Q2R ratio) (Q2R (rate_move A)) (Q2R t).
Proof.
  unfold qleast_slope, least_slope. destruct (t <=? 0)%Q eqn:E; [|apply negb_true_iff in E];
    passed; destruct Rlt_dec; try lra; now autorewrite with real.
Qed.
Hint Rewrite real_least_slope : real.

(** * A pass *)

Lemma at_most a b x y : is_nonneg (a - b)%I = true -> has a x -> has b y -> y <= x.
Proof. intros H Ha Hb. pose proof (nonneg_sound _ _ H (has_sub _ _ _ _ Ha Hb)). lra. Qed.

Lemma in_range_sound k i s a : has i s -> is_in_range A k i a = true ->
  in_range F (Q2R (cheap A k)) (Q2R (dear A k)) (s - eased) (s + eased) (Q2R a).
Proof.
  intros Hs. unfold is_in_range, in_range. cbn [kind form_of].
  assert (Hpay : ((a =? 0)%Q || is_nonneg (- (i - iq (ease A)))%I = true) ->
  Q2R a = 0 \/ s - eased <= 0).
  { intros [H | H]%orb_prop; [passed; now left | right].
    apply (nonneg_sound _ (- (s - eased))) in H; [lra | enclose]. }
  assert (Hfree : is_nonneg (i + iq (ease A))%I = true -> 0 <= s + eased).
  { intros H. apply (nonneg_sound _ _ H). enclose. }
  destruct (qkind (shape p)).
  - intros [[Hbox ?]%andb_prop [? | ?]%orb_prop]%andb_prop; passed; auto.
  - intros [Hlow Hhigh]%andb_prop.
    split; [apply (at_most _ _ _ _ Hlow) | apply (at_most _ _ _ _ Hhigh)]; enclose.
  - intros [[? ?]%andb_prop ?]%andb_prop. passed. auto.
  - intros [Hlow Hhigh]%andb_prop.
    split; [apply (at_most _ _ _ _ Hlow) | apply (at_most _ _ _ _ Hhigh)]; enclose.
Qed.

Lemma ranges_sound values a : has_values values w -> meets_totals F (real_vector a) ->
  every n (fun k => is_in_range A k (isurplus A values k) (a k)) = true ->
  exists c, are_near_costs A c /\ allowed (with_costs F c) D phi w u eased (real_vector a).
Proof.
  intros Hvalues Htotals H. destruct posed as (_ & _ & Hease & Hmove & _ & Hcost & _).
  destruct (choose_each (0, 0) n (fun k both =>
    Rabs (fst both - cost F k) <= Q2R (cost_move A) * cost F k
    /\ Rabs (snd both - surplus F D phi w u k) <= eased /\
      is_slope F (fst both) (snd both) (Q2R (a k))))
    as [f Hf].
  - intros k Hk. pose proof
      (in_range_sound k _ _ _ (has_surplus _ Hvalues k Hk) (every_true _ _ H k Hk)) as Hin.
    apply slope_in_range in Hin as (c & e & Hc & He & Hslope); [| |lra].
    + exists (c, e). simpl fst. simpl snd. rewrite near_cost, absolute_between.
      repeat split; (easy || lra).
    + specialize (Hcost k Hk). unfold cheap, dear. autorewrite with real. simpl in Hcost.
      unfold real_vector in Hcost. nra.
  - exists (fun k => fst (f k)). split; [intros k Hk; now apply Hf|]. split; [exact Htotals|].
    exists (fun k => snd (f k)). intros k Hk. apply (Hf k Hk).
Qed.

Lemma weights_on_rows a : weights n (real_vector a) phi (sign F) =
  vec (on_rows p (rows A) (fun k => a k * qsign (shape p) k)%Q).
Proof.
  extensionality l. unfold combination. unfold real_vector at 2.
  rewrite (sum_on_rows p _ _ (fun r => psi r l)) by apply posed.
  apply sum_ext. intros. now rewrite Q2R_mult.
Qed.

Definition moves_are_allowed : Prop :=
  match data p with
  | Features _ _ (Some ratio) => 0 <= Q2R ratio <= 1 /\ 0 <= Q2R (rate_move A) <= 1 /\
      norm D (real_vector (weight_move A)) <= Q2R (allowance A)
  | _ => True
  end.

Lemma sums_fit_sound vectors sums : sums_fit A (products_for A vectors) sums = true ->
  fits_the_model A D psi (vec sums) /\ moves_are_allowed.
Proof.
  assert (Hplain : let apart := stored (rows A) (fun r => model A r - sums r)%Q in
    is_nonneg (isquare (iq (allowance A)) - inner A apart (products_for A vectors apart))%I
      = true ->
    norm D (minus w (vec sums)) <= Q2R (allowance A)).
  { cbv zeta. rewrite stored_same. intros H. apply root_below; [apply posed|].
    apply (at_most _ _ _ _ H); [enclose|].
    replace (minus w (vec sums)) with (vec (fun r => model A r - sums r)%Q);
      [apply has_inner, has_times|].
    extensionality l. unfold minus, combination, real_vector. termwise r Hr. rewrite Q2R_minus.
    ring. }
  pose proof real_written_out as Hwritten.
  unfold sums_fit, fits_the_model, moves_are_allowed, rows_have_features in *.
  destruct (data p) as [width X [ratio|] | | | |]; auto. destruct Hpsi as [<- E].
  intros [H Heach]%andb_prop. passed. rewrite <- !(Hwritten X _ E). repeat split; try easy.
  4: apply root_below; [apply posed | easy].
  all: match goal with Hl : (_ < D)%nat |- _ => pose proof (every_true _ _ Heach _ Hl) as Hone end.
  all: unfold least_sum, most_sum in Hone; now passed.
Qed.

Lemma ball_sound vectors y :
  0 <= Q2R (radius y) -> is_in_ball A (products_for A vectors) y = true ->
  within F D phi (fun _ => vec (anchor y)) (Q2R (radius y)).
Proof.
  intros Hradius H k Hk. apply root_below; [easy|]. set (m := vec (anchor y)).
  apply (at_most _ _ _ _ (every_true _ _ H k Hk)); [enclose|]. apply row_is_there in Hk.
  set (share := \sum_(g < offsets F) member F g k). set (x := psi (row p k)).
  replace (dot D _ _) with (dot D x x - 2 * (share * dot D m x) + share * share * dot D m m).
  - assert (has (\isum_(g < qoffsets (shape p)) iq (qmember (shape p) g k)) share)
      by (unfold share; enclose).
    apply has_add; [apply has_sub|]; enclose; [|now apply has_times | apply has_inner, has_times].
    change (dot D x x) with (linear_kernel D psi psi (row p k) (row p k)).
    rewrite <- rows_gram by easy. apply has_entry.
  - unfold dot, minus. termwise l Hl. unfold combination at 1 2. rewrite <- sum_times. fold share.
    ring.
Qed.

Lemma pass_sound y reach : check_pass A z y reach = Accepted ->
  passes A D psi /\ is_nearly_optimal A D psi (Q2R reach).
Proof.
  unfold check_pass. cbv zeta. set (vectors := model A :: _).
  destruct (_ && _) eqn:H; [intros _ | easy].
  apply andb_prop in H
    as [[[[[_ Htotals]%andb_prop Hranges]%andb_prop Hfit]%andb_prop Hball]%andb_prop ?].
  passed. apply sums_fit_sound in Hfit as [Hfit Hmoves]. rewrite <- weights_on_rows in Hfit.
  apply ball_sound in Hball; [|easy].
  apply ranges_sound in Hranges as (c & Hc & Hallowed); [|apply has_times|].
  2:{ intros g Hg. pose proof (every_true _ _ Htotals g Hg) as E. cbv beta in E. passed.
  now rewrite real_product in E. }
  split; [now exists c, (real_vector (multipliers y))|]. exists c. split; [easy|].
  assert (Hwide : allowed (with_costs F c) D phi w u (Q2R reach) (real_vector (multipliers y))).
  { destruct Hallowed as (? & e & He). split; [easy|]. exists e. intros k Hk%He.
    split; [lra | apply Hk]. }
  destruct posed as (_ & _ & _ & _ & _ & _ & Hsigns).
  assert (Hplain :=
    fun Hnear => kkt_guarantee (with_costs F c) _ _ _ _ _ _ _ _ Hsigns Hball Hwide Hnear).
  unfold fits_the_model, moves_are_allowed in *. cbv zeta.
  destruct (data p) as [? ? [ratio|] | | | |]; [|apply Hplain; simpl in *; nra ..].
  destruct Hmoves as (Hratio & Hrate & Hnorm), (allowed_slopes _ _ _ _ _ _ _ Hwide)
    as [Hmeets Hslopes].
  apply (sparse_guarantee _ _ Hratio Hrate
    (with_costs F c) _ _ _ _ _ _ _ _ _ _ Hsigns Hball Hmeets Hslopes Hfit); nra.
Qed.

(** * A fail *)

Lemma has_slopes k i s c e a : has i s -> Rabs (c - cost F k) <= Q2R (cost_move A) * cost F k ->
  Rabs (e - s) <= eased -> is_slope F c e a -> has (islopes A k i) a.
Proof.
  intros Hs Hc%near_cost He%absolute_between. pose proof (has_between _ _ _ Hc).
  assert (Hin : has (i + ibetween (- ease A) (ease A))%I e).
  { replace e with (s + (e - s)) by ring. apply has_add, has_between; [easy | now rewrite Q2R_opp].
    }
  unfold islopes, is_slope. cbn [kind form_of]. destruct (qkind (shape p)).
  - intros (Hbox & Habove & Hbelow).
    destruct is_positive eqn:E; [|destruct (is_positive (- _)%I) eqn:E'].
    + rewrite (Habove (positive_sound _ _ E Hin)). apply has_zero.
    + pose proof (positive_sound _ _ E' (has_neg _ _ Hin)). now rewrite Hbelow by lra.
    + apply has_between. rewrite real_integer. lra.
  - intros [_ ->]. enclose.
  - intros (Hsign & _ & Habove). destruct is_positive eqn:E.
    + rewrite (Habove (positive_sound _ _ E Hin)). apply has_zero.
    + apply has_above. now rewrite real_integer.
  - intros [_ ->]. enclose.
Qed.

Lemma least_product_sound values towards step v :
  has_values values w -> has_values towards (vec step) -> fits_the_model A D psi v ->
  exists x, has (least_product A values towards step) x /\ x <= dot D (vec step) v.
Proof.
  intros Hvalues Htowards.
  assert (Hplain : norm D (minus w v) <= Q2R (allowance A) -> exists x,
    has (inner A step values - iq (allowance A) * isqrt (inner A step towards))%I x /\
      x <= dot D (vec step) v).
  { intros Hnear. exists (dot D w (vec step) - Q2R (allowance A) * norm D (vec step)). split.
    - apply has_sub, has_mul, has_sqrt; auto using has_inner, has_q.
    - pose proof (Rle_trans _ _ _ (Rle_abs _) (cauchy_schwarz D (minus w v) (vec step))) as H.
      rewrite dot_minus, (dot_comm D v) in H. assert (0 <= norm D (vec step)) by apply sqrt_pos.
      nra. }
  pose proof real_written_out as Hwritten.
  unfold least_product, fits_the_model, rows_have_features in *.
  destruct (data p) as [width X [ratio|] | | | |]; auto. destruct Hpsi as [<- E].
  rewrite <- !(Hwritten X _ E). intros H. eexists. split; [|apply Rle_refl].
  apply has_sum. intros l Hl. apply has_mul, has_between; [apply has_q|].
  unfold least_sum, most_sum. autorewrite with real. now apply H.
Qed.

Lemma fail_sound y : check_fail A z y = Accepted -> ~ passes A D psi.
Proof.
  unfold check_fail. cbv zeta beta iota. set (vectors := model A :: _).
  destruct (_ && _) eqn:H; [intros _ | easy]. intros (c & a & Hc & (Htotals & e & He) & Hfit).
  pose proof (has_surplus _ (has_times vectors (model A))) as Hsurplus.
  apply andb_prop in H as [_ [Hgain | Hinside]%orb_prop].
  - destruct (least_product_sound _ _ (direction y) _ (has_times vectors _)
      (has_times vectors _) Hfit)
      as (x & Hx & Hle).
    pose proof (priced_surplus F D phi a (vec (direction y)) (real_vector (along y)) Htotals)
      as Hpriced.
    eapply (positive_sound _ (x + _ - \sum_(k < n) a k * _)) in Hgain.
    2:{ apply has_sub; [apply has_add, has_q; exact Hx|]. apply has_sum. intros k Hk.
        apply has_mul; [|apply has_rise; [apply has_times | exact Hk]].
        apply (has_slopes k _ _ (c k) (e k) _ (Hsurplus k Hk) (Hc k Hk)); apply (He k Hk). }
    rewrite real_dot in Hgain. set (paid := sum n _) in Hgain.
    replace paid with
      (\sum_(k < terms F) a k * surplus F D phi (vec (direction y)) (real_vector (along y)) k
                       + \sum_(k < terms F) a k * target F k) in Hgain;
                           [rewrite Hpriced in Hgain; simpl in *; lra|].
    unfold paid. termwise k Hk. unfold surplus, term_surplus, discriminant, dot. ring.
  - destruct (qkind (shape p)) eqn:Hkind; try easy. apply some_true in Hinside as (k & Hk & H).
    destruct (He k Hk) as [Hnear%absolute_between Hslope]. specialize (Hsurplus k Hk).
    apply (positive_sound _ (- (surplus F D phi w u k + eased))) in H; [|enclose].
    unfold is_slope in Hslope. simpl in Hslope. rewrite Hkind in Hslope.
    change (surplus (with_costs F c)) with (surplus F) in Hnear. lra.
Qed.

End Sound.

Lemma check_pass_sound {bits : precision} A z y reach : check_pass A z y reach = Accepted ->
  in_feature_space A (fun D psi => passes A D psi /\ is_nearly_optimal A D psi (Q2R reach)).
Proof.
  intros H. assert (Hposed : is_well_posed A z = true)
    by (unfold check_pass in H; now destruct is_well_posed).
  split; [exact (features_exist A z Hposed)|]. intros D psi Hpsi.
  now apply (pass_sound A z Hposed D psi Hpsi y).
Qed.

Lemma check_fail_sound {bits : precision} A z y : check_fail A z y = Accepted ->
  in_feature_space A (fun D psi => ~ passes A D psi).
Proof.
  intros H. assert (Hposed : is_well_posed A z = true)
    by (unfold check_fail in H; now destruct is_well_posed).
  split; [exact (features_exist A z Hposed)|]. intros D psi Hpsi.
  now apply (fail_sound A z Hposed D psi Hpsi y).
Qed.

Lemma check_infeasible_sound p reported below above imbalanced :
  check_infeasible p reported below above imbalanced = Accepted ->
  is_infeasible (form_of p) (real_vector reported) (real_vector below) (real_vector above)
    (Q2R imbalanced).
Proof.
  unfold check_infeasible. destruct orb eqn:H; [intros _ | easy].
  apply orb_prop in H as [(k & Hk & H)%some_true | (g & Hg & H)%some_true];
    [left; exists k | right; exists g].
  - split; [easy|]. apply orb_prop in H as [H | [Hcap H]%andb_prop]; passed; [now left | right].
    split; [simpl; destruct (qkind (shape p)); auto; easy | easy].
  - passed. now rewrite real_product in H.
Qed.
