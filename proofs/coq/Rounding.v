(** The float tier's bounds on rounding error hold, underflow included. *)

Require Import Equations FloatTier.
From Flocq Require Import Core Relative Plus_error.

(** One rounding moves a number by at most [step] times any size that is at least [floor].
    The step is a little above 2^-53, and that excess pays for underflow. *)
Definition step := 1.001 / 2 ^ 53.
Definition floor := 1 / 2 ^ 1000.

Lemma floor_positive : 0 < floor.
Proof. unfold floor. lra. Qed.

Ltac split_abs := unfold Rabs in *; repeat destruct Rcase_abs.

Lemma one_rounding x s : Rabs x <= s -> floor <= s -> Rabs (rnd x - x) <= step * s.
Proof.
  intros Hx Hs. unfold rnd.
  destruct (error_N_FLT radix2 (-1074) 53 ltac:(lia) (fun n => negb (Z.even n)) x)
    as (e & t & He & Ht & _ & ->).
  replace (x * (1 + e) + t - x) with (e * x + t) by ring.
  eapply Rle_trans; [apply Rabs_triang|]. rewrite Rabs_mult.
  change (Rabs e <= / 2 * / IZR (2 ^ 52)) in He. change (Rabs t <= / 2 * / IZR (2 ^ 1074)) in Ht.
  change (IZR (2 ^ 52)) with (IZR (2 ^ Z.of_nat 52)) in He.
  change (IZR (2 ^ 1074)) with (IZR (2 ^ Z.of_nat 1074)) in Ht. rewrite <- pow_IZR in *.
  pose proof (Rmult_le_compat _ _ _ _ (Rabs_pos e) (Rabs_pos x) He Hx). unfold step, floor in *.
  lra.
Qed.

Lemma centring x origin : is_float x -> is_float origin -> off_by 1 (rnd (x - origin)) (x - origin).
Proof.
  intros Hx Ho%generic_format_opp. unfold off_by, rnd, Rminus at 2.
  destruct (@FLT_plus_error_N_ex radix2 (-1074) 53 eq_refl (fun n => negb (Z.even n)) _ _ Hx Ho)
    as (e & He & ->).
  replace (_ - _) with (e * (x - origin)) by ring. rewrite Rabs_mult.
  apply Rmult_le_compat_r; [apply Rabs_pos|]. apply (Rle_trans _ _ _ He).
  apply (Rle_trans _ _ _ (u_rod1pu_ro_le_u_ro _ _)). unfold u_ro. simpl. lra.
Qed.

(** * x' is k roundings away from x, relative to a size s that is at least that of x *)

Definition near (k : nat) (s x' x : R) : Prop :=
  Rabs x <= s /\ Rabs (x' - x) <= ((1 + step) ^ k - 1) * s.

Lemma growth_from_one k : 1 <= (1 + step) ^ k.
Proof. apply pow_R1_Rle. unfold step. lra. Qed.

Lemma near_exact x : near 0 (Rabs x) x x.
Proof. split; [lra|]. rewrite Rminus_diag_eq, Rabs_R0 by easy. simpl. lra. Qed.

Lemma near_weaken k j s t x' x : near k s x' x -> (k <= j)%nat -> s <= t -> near j t x' x.
Proof.
  intros [Hx H] Hk Hs. split; [lra|]. pose proof (Rabs_pos x). pose proof (growth_from_one k).
  assert ((1 + step) ^ k <= (1 + step) ^ j) by (apply Rle_pow; [unfold step; lra | easy]). nra.
Qed.

Lemma near_plus k s t x' x y' y :
  near k s x' x -> near k t y' y -> near k (s + t) (x' + y') (x + y).
Proof.
  intros [? ?] [? ?]. split.
  - pose proof (Rabs_triang x y). lra.
  - replace (x' + y' - (x + y)) with (x' - x + (y' - y)) by ring.
    pose proof (Rabs_triang (x' - x) (y' - y)). lra.
Qed.

Lemma near_size k s x' x : near k s x' x -> Rabs x' <= (1 + step) ^ k * s.
Proof. intros [? ?]. pose proof (Rabs_triang_inv x' x). lra. Qed.

Lemma near_times k j s t x' x y' y :
  near k s x' x -> near j t y' y -> near (k + j) (s * t) (x' * y') (x * y).
Proof.
  intros [Hx Hdx] Hy. pose proof (near_size _ _ _ _ Hy) as Hy'. destruct Hy as [Hy Hdy]. split.
  - rewrite Rabs_mult. apply Rmult_le_compat; auto using Rabs_pos.
  - replace (x' * y' - x * y) with ((x' - x) * y' + x * (y' - y)) by ring.
    eapply Rle_trans; [apply Rabs_triang|]. rewrite !Rabs_mult, pow_add.
    pose proof (Rmult_le_compat _ _ _ _ (Rabs_pos _) (Rabs_pos _) Hdx Hy').
    pose proof (Rmult_le_compat _ _ _ _ (Rabs_pos _) (Rabs_pos _) Hx Hdy). lra.
Qed.

Lemma near_round k s x' x : near k s x' x -> floor <= s -> near (S k) s (rnd x') x.
Proof.
  intros H Hs. pose proof (growth_from_one k). pose proof floor_positive.
  pose proof (one_rounding _ _ (near_size _ _ _ _ H) ltac:(nra)). destruct H. split; [easy|].
  replace (rnd x' - x) with (rnd x' - x' + (x' - x)) by ring.
  eapply Rle_trans; [apply Rabs_triang|]. simpl. lra.
Qed.

Lemma near_off k x' x : off_by (INR k) x' x -> near k (Rabs x) x' x.
Proof.
  intros H. split; [lra|]. apply (Rle_trans _ _ _ H), Rmult_le_compat_r; [apply Rabs_pos|].
  pose proof (poly k step ltac:(unfold step; lra)). pose proof (pos_INR k). unfold step in *. lra.
Qed.

(** To first order, k roundings cost k u. The rest is below 0.2%, for up to 2^40 of them. *)
Lemma near_first_order k s x' x : near k s x' x -> INR k <= 2 ^ 40 ->
  Rabs (x' - x) <= 1.002 * (INR k / 2 ^ 53) * s.
Proof.
  intros [Hx H] Hk. apply (Rle_trans _ _ _ H), Rmult_le_compat_r; [pose proof (Rabs_pos x); lra|].
  assert (Higham : (1 + step) ^ k * (1 - INR k * step) <= 1).
  { clear. induction k; [simpl; lra|]. rewrite S_INR. simpl.
    pose proof (growth_from_one k). pose proof (pos_INR k). unfold step in *. nra. }
  pose proof (growth_from_one k). pose proof (pos_INR k). set (g := _ ^ k) in *. unfold step in *.
  assert (g <= 1.0005) by nra. nra.
Qed.

(** * Sums *)

Definition total (f : vector) (l : list nat) : R := fold_right (fun i rest => f i + rest) 0 l.

Lemma total_app f l m : total f (l ++ m) = total f l + total f m.
Proof. induction l; simpl; lra. Qed.

Lemma total_reordered f l m : Permutation l m -> total f l = total f m.
Proof. induction 1; simpl; lra. Qed.

Lemma total_is_sum f n : total f (seq 0 n) = sum n f.
Proof. induction n; [easy|]. rewrite seq_S, total_app, IHn. simpl. ring. Qed.

Lemma adds_near term' term size k l x : adds term' l x ->
  (forall i, In i l -> near k (size i) (term' i) (term i) /\ floor <= size i) ->
  near (k + length l) (total size l) x (total term l) /\ floor <= total size l /\
    (0 < length l)%nat.
Proof.
  pose proof floor_positive.
  induction 1 as [i | l m x y _ IHl _ IHm | i l x _ IH | l m x Hp _ IH]; intros Hterms.
  - destruct (Hterms i) as [Hi Hs]; [now left|]. simpl. rewrite !Rplus_0_r, Nat.add_1_r.
    auto using near_round.
  - destruct IHl as (Hl & ? & ?), IHm as (Hm & ? & ?); auto using in_or_app.
    rewrite !total_app, app_length. split; [|split; [lra | lia]].
    replace (k + _)%nat with (S (k + length l + length m - 1)) by lia.
    apply near_round; [|lra]. apply near_plus; eapply near_weaken; eauto; (lia || lra).
  - destruct IH as (Hl & ? & ?); [auto using in_cons|]. destruct (Hterms i) as [Hi ?]; [now left|].
    simpl. split; [|split; [lra | lia]]. rewrite Nat.add_succ_r.
    apply near_round; [|lra]. apply near_plus; [|easy]. eapply near_weaken; eauto; (lia || lra).
  - rewrite <- !(total_reordered _ _ _ Hp), <- (Permutation_length Hp).
    apply IH. eauto using Permutation_in.
Qed.

(** A way of summing n terms that passes each through at most k more roundings. *)
Definition sums_within (n k : nat) (way : vector -> R -> Prop) : Prop :=
  forall term' term size j x, way term' x ->
    (\all_(i < n) near j (size i) (term' i) (term i) /\ floor <= size i) ->
    near (j + k) (sum n size) x (sum n term) /\ floor <= sum n size.

Lemma any_order n : sums_within n n (float_sum n).
Proof.
  intros term' term size j x Hx H.
  destruct (adds_near term' term size j _ _ Hx) as (Hnear & Hs & _).
  - intros i Hi%in_seq. now apply H.
  - now rewrite seq_length, !total_is_sum in *.
Qed.

Lemma sum_of_tiles width n tiles f :
  \sum_(j < tiles) \sum_(i < Nat.min width (n - j * width)) f (j * width + i)%nat
  = sum (Nat.min n (tiles * width)) f.
Proof.
  induction tiles; [now rewrite Nat.min_0_r|]. cbn [sum]. rewrite IHtiles.
  destruct (le_lt_dec n (tiles * width)).
  - replace (Nat.min width _) with O by lia. simpl sum at 2. rewrite Rplus_0_r. f_equal. lia.
  - rewrite (Nat.min_r n), <- sum_split by lia. f_equal. lia.
Qed.

Lemma in_tiles width n k :
  (forall tiles, tiles * width < n + width -> Nat.min n width + tiles <= k)%nat ->
  sums_within n k (tiled_sum width n).
Proof.
  intros Hcount term' term size j x (tiles & part & Htiles & Hx & Hparts) H.
  set (tile f t := \sum_(i < Nat.min width (n - t * width)) f (t * width + i)%nat).
  destruct (any_order tiles part (tile term) (tile size) (j + Nat.min n width)%nat x Hx)
    as [Hnear Hs].
  - intros t Ht. edestruct (any_order _ _ (fun i => term (t * width + i)%nat)
      (fun i => size (t * width + i)%nat) j _ (Hparts t Ht)) as [Hnear Hs]; [intros; apply H; lia|].
    split; [|exact Hs]. apply (near_weaken _ _ _ _ _ _ Hnear); [lia | apply Rle_refl].
  - unfold tile in *. rewrite !sum_of_tiles, (Nat.min_l n (tiles * width)) in * by lia.
    split; [|easy]. apply (near_weaken _ _ _ _ _ _ Hnear); [specialize (Hcount tiles); lia | lra].
Qed.

Lemma tile_count width n :
  (0 < width)%nat -> sums_within n (tile_roundings n width) (tiled_sum width n).
Proof.
  intros Hwidth. apply in_tiles. intros tiles H. unfold tile_roundings.
  pose proof (Nat.mul_succ_div_gt n width ltac:(lia)). nia.
Qed.

(** * The bound is itself computed in floats *)

Lemma rnd_below x y : 0 <= y <= x -> 0.9999 * y - floor <= rnd x /\ 0 <= rnd x.
Proof.
  intros H. pose proof floor_positive.
  assert (Hmonotone : forall a b, a <= b -> rnd a <= rnd b).
  { apply round_le; [now apply FLT_exp_valid | apply valid_rnd_N]. }
  split; [|rewrite <- (round_0 radix2 (FLT_exp (-1074) 53) ZnearestE); apply Hmonotone; lra].
  pose proof (one_rounding y (y + floor) ltac:(split_abs; lra) ltac:(lra)) as E%Rabs_le_inv.
  specialize (Hmonotone y x). unfold step in E. lra.
Qed.

Lemma weight_covers n c k : are_enclosed n c -> (0 < k)%nat -> \all_(l < n)
  0.999 * (Rabs (true_value c l - middle c l) + Rabs (middle c l) * (INR k / 2 ^ 53))
    <= weight c k l.
Proof.
  intros Hc Hk%(le_INR 1) l Hl. specialize (Hc l Hl). simpl in Hk. unfold weight, weight_of.
  set (radius := Rmax _ _). set (d := Rabs (_ - _)). set (m := Rabs (middle c l)).
  assert (0 <= d /\ 0 <= m) as [Hd Hm] by (split; apply Rabs_pos).
  assert (Hradius : 0.9999 * d - floor <= radius /\ 0 <= radius).
  { assert (d <= high c l - middle c l \/ d <= middle c l - low c l) as [H | H]
      by (clear - Hc; unfold d; split_abs; lra); destruct (rnd_below _ _ (conj Hd H));
      unfold radius, Rmax; destruct Rle_dec; lra. }
  set (unit := INR k / 2 ^ 53). assert (Hunit : 1 / 2 ^ 53 <= unit) by (unfold unit; lra).
  destruct (rnd_below (INR k * UNIT_ROUNDOFF) unit) as [Hcount _];
    [unfold UNIT_ROUNDOFF, unit; lra|].
  assert (0 <= m * unit) by nra.
  assert (0.9998 * unit <= rnd (INR k * UNIT_ROUNDOFF)) by (unfold floor in *; lra).
  destruct (rnd_below (m * rnd (INR k * UNIT_ROUNDOFF)) (0.9998 * (m * unit))); [nra|].
  set (product := rnd (m * _)) in *.
  destruct (rnd_below (radius + product) (radius + product)); [lra|].
  set (both := rnd (radius + _)) in *.
  destruct (rnd_below (both + TINY) (both + TINY)); unfold TINY, floor in *; lra.
Qed.

Lemma radius_covers E error : 0 <= E -> E - 1 / 2 ^ 902 <= error ->
  1.009 * E + 1 / 2 ^ 901 <= radius_of error.
Proof.
  intros HE H. unfold radius_of. set (product := error * _). pose proof floor_positive.
  pose proof (Rabs_pos product).
  pose proof (one_rounding product (Rabs product + floor) ltac:(lra) ltac:(lra)) as Hp%Rabs_le_inv.
  destruct (rnd_below (rnd product + TINY) (1.0095 * E + 0.7 / 2 ^ 900)) as [Hsum _];
    [|unfold floor in *; lra].
  unfold step, floor, TINY in *. revert Hp. unfold Rabs.
  destruct Rcase_abs; unfold product in *; lra.
Qed.

Lemma sum_with_floor n f : \sum_(i < n) (f i + floor) = sum n f + INR n * floor.
Proof. induction n; [simpl; ring | rewrite S_INR; simpl; lra]. Qed.

Lemma sum_abs n f : Rabs (sum n f) <= \sum_(i < n) Rabs (f i).
Proof.
  induction n; simpl; [rewrite Rabs_R0; lra | pose proof (Rabs_triang (sum n f) (f n)); lra].
Qed.

(** The part of the error that is there because the middles are not the true coefficients. *)
Lemma coefficients_differ n c a size value : (\all_(l < n) Rabs (a l) <= size l) ->
  Rabs (value - dot n a (true_value c)) <=
  Rabs (value - \sum_(l < n) a l * middle c l)
    + \sum_(l < n) size l * Rabs (true_value c l - middle c l).
Proof.
  intros Ha. replace (value - dot _ _ _) with (value - \sum_(l < n) a l * middle c l
    + (\sum_(l < n) a l * middle c l - dot n a (true_value c))) by ring.
  eapply Rle_trans; [apply Rabs_triang|]. apply Rplus_le_compat_l. unfold dot. rewrite sum_minus.
  eapply Rle_trans; [apply sum_abs|]. apply sum_le. intros l Hl.
  rewrite <- Rmult_minus_distr_l, Rabs_mult, Rabs_minus_sym.
  apply Rmult_le_compat_r; auto using Rabs_pos.
Qed.

(** * Dot products *)

Lemma dot_bound n k j j' for_value for_error :
  sums_within n j for_value -> sums_within n j' for_error -> (j < k)%nat ->
  INR n <= 2 ^ 40 -> INR k <= 2 ^ 40 -> INR j' <= 2 ^ 40 ->
  bounds_the_dot_product n k for_value for_error.
Proof.
  intros Hvalue Herror Hk Hn Hksmall Hjsmall row rounded c value error Hc Hrow Hx He.
  pose proof floor_positive. pose proof (pos_INR n). pose proof (pos_INR k).
  pose proof (pos_INR j').
  pose proof (weight_covers n c k Hc ltac:(lia)) as Hweight. set (unit := INR k / 2 ^ 53) in *.
  assert (Hunit : 0 <= unit <= 1) by (unfold unit; lra).
  set (size l := Rabs (row l) * Rabs (middle c l)).
  set (apart l := Rabs (row l) * Rabs (true_value c l - middle c l)).
  set (t l := Rabs (rounded l) * weight c k l).
  assert (Hsigns : forall l, 0 <= size l /\ 0 <= apart l)
    by (split; apply Rmult_le_pos; apply Rabs_pos).
  assert (Ht : \all_(l < n) 0.9989 * (apart l + unit * size l) <= t l).
  { intros l Hl. specialize (Hrow l Hl). specialize (Hweight l Hl). unfold off_by in Hrow.
    assert (Hr : 0.9999 * Rabs (row l) <= Rabs (rounded l)) by (clear - Hrow; split_abs; lra).
    pose proof (Rabs_pos (row l)). pose proof (Rabs_pos (middle c l)).
    pose proof (Rabs_pos (true_value c l - middle c l)). destruct (Hsigns l).
    eapply Rle_trans, Rmult_le_compat, Hweight; [| | | exact Hr]; unfold apart, size in *; nra. }
  destruct (Hvalue _ (fun l => row l * middle c l) (fun l => size l + floor) 1%nat _ Hx)
    as [Hnear _].
  { intros l Hl. destruct (Hsigns l). split; [|lra].
    eapply near_weaken;
      [apply near_times; [apply (near_off 1), Hrow, Hl | apply near_exact] | easy |].
    unfold size. lra. }
  destruct (Herror _ t (fun l => t l + floor) O _ He) as [Hbound _].
  { intros l Hl. specialize (Ht l Hl). destruct (Hsigns l). assert (0 <= t l) by nra. split; [|lra].
    eapply near_weaken; [apply near_exact | easy | fold (t l); rewrite Rabs_pos_eq; lra]. }
  apply (near_weaken _ k _ _ _ _) with (2 := Hk) (3 := Rle_refl _), near_first_order in Hnear;
    [|easy].
  apply near_first_order, Rabs_le_inv in Hbound; [|easy]. rewrite sum_with_floor in *.
  fold unit in Hnear.
  assert (0.9989 * (sum n apart + unit * sum n size) <= sum n t) by (termwise l Hl; auto).
  assert (0 <= sum n size /\ 0 <= sum n apart) as [? ?]
    by (split; apply sum_nonneg; intros; apply Hsigns).
  assert (0 <= unit * sum n size) by nra.
  assert (Hfloor : 0 <= INR n * floor <= 1 / 2 ^ 960) by (unfold floor; lra).
  simpl Nat.add in Hbound. set (lost := INR n * floor) in *. clearbody lost.
  pose proof (radius_covers (0.9998 * sum n t) error ltac:(lra) ltac:(nra)).
  pose proof (coefficients_differ n c row (fun l => Rabs (row l)) value ltac:(intros; lra)) as Hall.
  cbv beta in Hall. fold apart in Hall.
  assert (unit * lost <= lost) by (clear - Hunit Hfloor; nra). lra.
Qed.

Lemma few_roundings n k : INR n <= 2 ^ 38 -> (k <= 2 * n + 3)%nat -> INR k <= 2 ^ 40.
Proof. intros Hn H%le_INR. rewrite plus_INR, mult_INR in H. simpl INR in H. lra. Qed.

Lemma plain_dot n : INR n <= 2 ^ 38 ->
  bounds_the_dot_product n (centred_roundings n) (float_sum n) (float_sum n).
Proof.
  intros Hn. apply (dot_bound _ _ _ _ _ _ (any_order n) (any_order n)); unfold centred_roundings;
    try apply (few_roundings n _ Hn); lia.
Qed.

Lemma tiled_dot n width : INR n <= 2 ^ 38 -> (0 < width)%nat ->
  bounds_the_dot_product n (centred_roundings (tile_roundings n width)) (tiled_sum width n)
    (float_sum n).
Proof.
  intros Hn Hwidth. pose proof (Nat.div_le_upper_bound n width n ltac:(lia) ltac:(nia)).
  apply (dot_bound _ _ _ _ _ _ (tile_count width n Hwidth) (any_order n));
    unfold centred_roundings, tile_roundings; try apply (few_roundings n _ Hn); lia.
Qed.

Lemma blocked_dot n (size := block_size n) : INR n <= 2 ^ 38 ->
  bounds_the_dot_product n (block_roundings size) (tiled_sum size n) (tiled_sum size n).
Proof.
  intros Hn. pose proof (Nat.sqrt_spec' n). pose proof (Nat.sqrt_le_lin n).
  assert (Hblocks : sums_within n (2 * size) (tiled_sum size n)).
  { apply in_tiles. intros tiles ?. unfold size, block_size in *. nia. }
  apply (dot_bound _ _ _ _ _ _ Hblocks Hblocks);
    unfold block_roundings, size, block_size; try apply (few_roundings n _ Hn); lia.
Qed.

(** * The polynomial kernel *)

Lemma near_power k s base x degree : near k s base x ->
  near (degree * S k) (Rmax (s ^ degree) floor) (float_power base degree) (x ^ degree).
Proof.
  intros H. assert (Hs : 0 <= s) by (destruct H; pose proof (Rabs_pos x); lra).
  induction degree as [|d IH].
  - apply (near_weaken _ _ _ _ _ _ (near_exact 1)); [easy|]. rewrite Rabs_R1. apply Rmax_l.
  - replace (S d * S k)%nat with (S (d * S k + k)) by lia. apply near_round, Rmax_r.
    cbn [pow]. rewrite (Rmult_comm x).
    apply (near_weaken _ _ _ _ _ _ (near_times _ _ _ _ _ _ _ _ IH H)); [easy|].
    assert (0 < floor <= 1) by (unfold floor; lra).
    destruct (Rle_dec 1 s) as [Hlarge|]; [pose proof (pow_R1_Rle s d Hlarge)|];
      unfold Rmax; repeat destruct Rle_dec; nra.
Qed.

Section Polynomial.
Variables (D : nat) (gamma coef0 scale shift : R).
Hypothesis (HD : INR D <= 2 ^ 38) (Hgamma : 1 / 2 ^ 1000 <= gamma).
Hypothesis (Hscale : off_by 2 scale gamma) (Hshift : off_by 1 shift coef0).

Notation size := (row_size D gamma coef0).

Lemma row_size_squared x :
  size x * size x = dot D x x * gamma + Rabs coef0 + LEAST_SQUARE /\ 0 < size x.
Proof.
  assert (0 < dot D x x * gamma + Rabs coef0 + LEAST_SQUARE).
  { pose proof (Rabs_pos coef0). assert (0 <= dot D x x * gamma); [|unfold LEAST_SQUARE; lra].
    apply Rmult_le_pos; [apply sum_nonneg; intros; nra | lra]. }
  split; [apply sqrt_sqrt; lra | now apply sqrt_lt_R0].
Qed.

(** Cauchy-Schwarz, where each gamma z has been raised to the floor. *)
Lemma base_size c z :
  \sum_(l < D) (Rabs (c l) * Rmax (Rabs (z l) * gamma) floor + floor) + (Rabs coef0 + floor)
  <= size z * size c.
Proof.
  destruct (row_size_squared z) as [Ez Hz], (row_size_squared c) as [Ec Hc].
  set (s := size z) in *. set (t := size c) in *. clearbody s t. rewrite sum_with_floor.
  pose proof floor_positive. fold floor in Hgamma. set (S := sum D _).
  assert (Hmean : 2 * s * t * S <=
    t * t * (\sum_(l < D) (z l * z l * gamma + floor)) + s * s * (dot D c c * gamma)).
  { unfold S, dot. termwise l Hl. set (m := Rmax _ _). set (a := m / gamma).
    assert (E : m = a * gamma) by (unfold a; field; lra).
    pose proof (Rsqr_abs (z l)) as Hz2. pose proof (Rsqr_abs (c l)) as Hc2. unfold Rsqr in *.
    assert (a * a * gamma <= z l * z l * gamma + floor).
    { revert E. unfold m, Rmax. destruct Rle_dec; intros E; [assert (0 < a <= 1) by nra; nra|].
      replace a with (Rabs (z l)) by nra. nra. }
    rewrite E, Hc2. pose proof (Rle_0_sqr (t * a - s * Rabs (c l))). unfold Rsqr in *.
    assert (0 <= t * t) by nra. nra. }
  rewrite sum_with_floor, <- sum_times in Hmean. fold (dot D z z) in Hmean.
  pose proof (pos_INR D). pose proof (Rabs_pos coef0).
  assert (Hrest : 0 <= INR D * floor /\ 2 * (INR D * floor) + floor <= LEAST_SQUARE)
    by (unfold floor, LEAST_SQUARE; lra).
  set (rest := INR D * floor + (Rabs coef0 + floor)).
  assert (0 <= rest * ((s - t) * (s - t)))
    by (apply Rmult_le_pos; [unfold rest; lra | apply Rle_0_sqr]).
  assert (t * t * (dot D z z * gamma + INR D * floor + rest) <= t * t * (s * s))
    by (apply Rmult_le_compat_l; [apply Rle_0_sqr | unfold rest; lra]).
  assert (s * s * (dot D c c * gamma + rest) <= s * s * (t * t))
    by (apply Rmult_le_compat_l; [apply Rle_0_sqr | unfold rest; lra]).
  apply (Rmult_le_reg_l (2 * s * t)); [clear - Hz Hc; nra|]. unfold rest in *. lra.
Qed.

Lemma near_base c z base : float_sum (S D) (base_terms D c z scale shift) base ->
  near (D + 4) (size z * size c) base (dot D z c * gamma + coef0).
Proof.
  intros Hbase. pose proof floor_positive.
  set (term l := if (l <? D)%nat then c l * (z l * gamma) else coef0).
  set (bound l := if (l <? D)%nat then Rabs (c l) * Rmax (Rabs (z l) * gamma) floor + floor
                  else Rabs coef0 + floor).
  assert (Hlast : forall f x, \sum_(l < S D) (if (l <? D)%nat then f l else x) = sum D f + x).
  { intros. cbn [sum]. rewrite Nat.ltb_irrefl. f_equal. apply sum_ext. now intros l ->%Nat.ltb_lt. }
  destruct (any_order _ _ term bound 3%nat _ Hbase) as [Hnear _].
  - intros l _. unfold base_terms, term, bound. destruct Nat.ltb.
    + pose proof (Rmax_r (Rabs (z l) * gamma) floor). pose proof (Rabs_pos (c l)). split; [|nra].
      eapply near_weaken;
        [apply (near_times 0 3), near_round, (Rmax_r (Rabs (z l) * gamma)) | easy |];
        [apply near_exact | | lra].
      eapply near_weaken;
        [apply near_times; [apply near_exact | apply (near_off 2), Hscale] | easy |].
      rewrite (Rabs_pos_eq gamma) by lra. apply Rmax_l.
    + pose proof (Rabs_pos coef0). split; [|lra].
      eapply near_weaken; [apply (near_off 1), Hshift | lia | lra].
  - unfold term, bound in Hnear. rewrite !Hlast in Hnear.
    replace (dot D z c * gamma) with (\sum_(l < D) c l * (z l * gamma))
      by (unfold dot; termwise l Hl; ring).
    apply (near_weaken _ _ _ _ _ _ Hnear); [lia | apply base_size].
Qed.

Lemma polynomial_bound n width degree (C Z : matrix) i c base value error
    (k := (power_roundings degree D + tile_roundings n width)%nat) :
  (0 < width)%nat -> INR n <= 2 ^ 40 -> INR k <= 2 ^ 40 -> are_enclosed n c ->
  (\all_(j < n) float_sum (S D) (base_terms D (C j) (Z i) scale shift) (base j)) ->
  tiled_sum width n (fun j => float_power (base j) degree * middle c j) value ->
  polynomial_error n D C (Z i) c degree gamma coef0 k <= error ->
  Rabs (value - dot n (polynomial_of_dot (linear_kernel D Z C) degree coef0 gamma i) (true_value c))
  <= radius_of error.
Proof.
  intros Hwidth Hn Hk Hc Hbase Hx Herror. set (K := polynomial_of_dot _ _ _ _ i).
  pose proof floor_positive. pose proof (pos_INR n). pose proof (pos_INR k).
  pose proof (weight_covers n c k Hc ltac:(unfold k, tile_roundings; lia)) as Hweight.
  set (unit := INR k / 2 ^ 53) in *. assert (Hunit : 0 <= unit <= 1) by (unfold unit; lra).
  set (s j := (size (Z i) * size (C j)) ^ degree). set (m j := Rabs (middle c j)).
  set (apart j := s j * Rabs (true_value c j - middle c j)).
  assert (Hs : \all_(j < n) Rabs (K j) <= s j).
  { intros j Hj. unfold K, polynomial_of_dot. rewrite <- RPow_abs. apply pow_incr.
    split; [apply Rabs_pos | apply (near_base _ _ _ (Hbase j Hj))]. }
  assert (Hsigns : \all_(j < n) 0 <= s j /\ 0 <= m j /\ 0 <= apart j).
  { intros j Hj%Hs. pose proof (Rabs_pos (K j)).
    repeat split; try apply Rmult_le_pos; (apply Rabs_pos || lra). }
  destruct (tile_count width n Hwidth _ (fun j => K j * middle c j)
    (fun j => s j * m j + floor * m j + floor) (power_roundings degree D) _ Hx) as [Hnear _].
  { intros j Hj. destruct (Hsigns j Hj) as (? & ? & _). split; [|nra].
    eapply near_weaken;
      [apply near_times; [apply near_power, near_base, Hbase, Hj | apply near_exact] | |].
    - unfold power_roundings. nia.
    - fold (s j) (m j). unfold Rmax. destruct Rle_dec; nra. }
  apply near_first_order in Hnear; [|easy]. fold k unit in Hnear.
  rewrite sum_with_floor, <- sum_plus, <- sum_scale in Hnear.
  set (S := \sum_(j < n) s j * m j) in *.
  assert (Hcovered : 0.999 * (sum n apart + unit * S) + sum n m * TINY <= error).
  { eapply Rle_trans, Herror. apply Rplus_le_compat_r. unfold S. termwise j Hj.
    rewrite <- (Rmult_assoc (_ ^ _)), <- Rpow_mult_distr. fold (s j). specialize (Hweight j Hj).
    destruct (Hsigns j Hj) as [? _]. unfold apart, m. nra. }
  assert (0 <= S /\ 0 <= sum n m /\ 0 <= sum n apart) as (? & ? & ?).
  { repeat split; apply sum_nonneg; intros j Hj%Hsigns; nra. }
  assert (0 <= unit * S) by nra. assert (0 <= INR n * floor <= 1 / 2 ^ 960) by (unfold floor; lra).
  set (lost := INR n * floor) in *. clearbody lost. unfold TINY, floor in *.
  pose proof (radius_covers error error ltac:(lra) ltac:(lra)).
  pose proof (coefficients_differ n c K s value Hs) as Hall. fold apart in Hall. nra.
Qed.

End Polynomial.
