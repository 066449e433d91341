(** The multipliers that the rule kkt allows under Crammer-Singer and softmax are eased slopes. *)

Require Import Definitions GeneralForm KktRule FunctionalExtensionality.

Lemma minimum_below K f : \all_(c < K) minimum K f <= f c.
Proof.
  induction K; intros c Hc; [lia|]. simpl. destruct (Nat.eq_dec c K) as [->|]; [apply Rmin_r|].
  eapply Rle_trans; [apply Rmin_l | apply IHK; lia].
Qed.

Lemma minimum_above K f x : (0 < K)%nat -> (\all_(c < K) x <= f c) -> x <= minimum K f.
Proof.
  intros HK H. enough (forall m, (m <= K)%nat -> x <= minimum m f) by auto.
  induction m; intros Hm; simpl; [auto | apply Rmin_glb; auto with arith].
Qed.

Section Groups.
Variables (n K : nat) (own : nat -> nat) (cost : vector) (share : matrix) (alpha r :
  vector) (ease : R).
Hypothesis (Hshared : shared n K own cost share alpha) (Hease : 0 <= ease).

Notation z := (shortfalls n own r).

Lemma sum_by_rows f : sum (K * n) f = \sum_(i < n) \sum_(c < K) f (c * n + i)%nat.
Proof.
  rewrite sum_swap. clear Hshared. induction K as [|m IH]; [easy|].
  now rewrite Nat.mul_succ_l, sum_split, IH.
Qed.

Lemma own_shortfall s i : shortfalls n own s (own i) i = 0.
Proof. unfold shortfalls. now destruct Nat.eq_dec. Qed.

(** It is enough that each row's shares are slopes of its own loss, at shortfalls z' near z. *)
Lemma row_by_row (L : joint_loss) (loss : vector -> R) (z' : matrix) :
  (forall s, permits L s /\
    paid L s = \sum_(i < n) cost i * loss (fun c => shortfalls n own s c i)) ->
  (\all_(i < n) z' (own i) i = 0 /\ (\all_(c < K) Rabs (z' c i - z c i) <= ease) /\
     forall t, cost i * loss (fun c => z' c i) + \sum_(c < K) share c i * (t c - z' c i)
               <= cost i * loss t) ->
  eased_slopes (K * n) L r ease alpha.
Proof.
  intros HL H.
  set (e k := if Nat.eq_dec (k / n) (own (k mod n)) then r k else - z' (k / n)%nat (k mod n)).
  assert (He : forall c, \all_(i < n) shortfalls n own e c i = z' c i).
  { intros c i Hi. unfold shortfalls, e.
    rewrite <- (Nat.div_unique (c * n + i) n c i), <- (Nat.mod_unique (c * n + i) n c i) by lia.
    destruct Nat.eq_dec as [->|]; [symmetry; now apply H | ring]. }
  exists e. split; [|split; [apply HL|]].
  - intros k Hk. assert (Hn : n <> O) by nia.
    destruct (H _ (Nat.mod_upper_bound k n Hn)) as (_ & Hnear & _).
    specialize (Hnear (k / n)%nat ltac:(apply Nat.div_lt_upper_bound; lia)).
    unfold shortfalls in Hnear.
    rewrite (Nat.mul_comm _ n), <- Nat.div_mod in Hnear by easy. unfold e.
    rewrite absolute_between in *. destruct Nat.eq_dec; lra.
  - intros s _. rewrite !(proj2 (HL _)). unfold dot. rewrite sum_by_rows, sum_minus.
    apply sum_le. intros i Hi. destruct (H i Hi) as (_ & _ & Hslope). eapply Rle_trans, Hslope.
    replace (fun c => shortfalls n own e c i) with (fun c => z' c i)
      by (extensionality c; now rewrite He).
    apply Rplus_le_compat_l. rewrite <- (Rmult_1_l (sum _ _)) at 1. rewrite Ropp_mult_distr_l.
    termwise c Hc. rewrite <- He by easy. destruct (Hshared i Hi) as (_ & _ & Heach).
    destruct (Heach c Hc) as [_ ->]. unfold shortfalls, minus. destruct Nat.eq_dec; lra.
Qed.

Lemma crammer_singer_slopes :
  (\all_(i < n) \all_(c < K) 0 < share c i -> largest K z i - ease <= z c i) ->
  eased_slopes (K * n) (crammer_singer n K own cost) r ease alpha.
Proof.
  intros Hused. set (top i := if Rle_dec (largest K z i) ease then 0 else largest K z i).
  apply (row_by_row _ (fun t => - (\min_(c < K) - t c))
    (fun c i => if Rle_dec (largest K z i - ease) (z c i) then top i else z c i)); [easy|].
  intros i Hi. destruct (Hshared i Hi) as (Hown & Hsum & Heach). specialize (Hused i Hi).
  assert (Hmost : \all_(c < K) z c i <= largest K z i).
  { intros c Hc. pose proof (minimum_below K (fun c => - z c i) c Hc). unfold largest. lra. }
  pose proof (Hmost _ Hown) as Hzero. rewrite own_shortfall in *. split; [|split].
  - unfold top. repeat destruct Rle_dec; lra.
  - intros c Hc%Hmost. rewrite absolute_between. unfold top. repeat destruct Rle_dec; lra.
  - intros t. rewrite <- Hsum. set (ours := minimum K _).
    assert (Htop : - top i <= ours).
    { apply minimum_above; [lia|]. intros c Hc%Hmost. unfold top. repeat destruct Rle_dec; lra. }
    termwise c Hc. pose proof (minimum_below K (fun c => - t c) c Hc). cbv beta in *.
    destruct (Heach c Hc) as [[Hpositive | <-] _]; [|lra]. specialize (Hused c Hc Hpositive).
    destruct Rle_dec; nra.
Qed.

(** * Softmax *)

Lemma sum_exp_positive t : (0 < K)%nat -> 0 < \sum_(c < K) exp (t c).
Proof.
  intros HK. apply (Rlt_le_trans _ _ _ (exp_pos (t O))), (term_below_sum K (fun c => exp (t c))),
    HK.
  intros. apply Rlt_le, exp_pos.
Qed.

(** For shares q of a cost C, the loss is at least their mean shortfall plus their entropy. *)
Lemma information_below_loss C (q t : vector) : (0 < K)%nat -> 0 < C -> sum K q = C ->
  (\all_(c < K) 0 <= q c) ->
  \sum_(c < K) q c * (t c - ln (q c / C)) <= C * ln (\sum_(c < K) exp (t c)).
Proof.
  intros HK HC Hsum Hq. pose proof (sum_exp_positive t HK). set (S := \sum_(c < K) exp (t c)) in *.
  enough (\sum_(c < K) q c * (t c - ln (q c / C)) <= sum K q * (ln S - 1) + S * (C / S))
    by (rewrite Hsum in *; replace (S * (C / S)) with C in * by (field; lra); lra).
  unfold S at 2. termwise c Hc. specialize (Hq c Hc). set (p := q c * / C).
  assert (E : q c = C * p) by (unfold p; field; lra).
  pose proof (gibbs p (t c + - ln S) ltac:(nra)) as Hgibbs.
  rewrite exp_plus, exp_Ropp, exp_ln in Hgibbs by easy. rewrite E. nra.
Qed.

Lemma multinomial_slopes (factor := 1 + ease / 2) : (\all_(i < n) 0 < cost i) ->
  (\all_(i < n) \all_(c < K) let due := cost i * softmax K z c i in
     due / factor <= share c i <= due * factor) ->
  eased_slopes (K * n) (multinomial n K own cost) r ease alpha.
Proof.
  intros Hcost Hbox. apply (row_by_row _ (fun t => ln (\sum_(c < K) exp (t c)))
    (fun c i => ln (share c i / cost i) - ln (share (own i) i / cost i))).
  { intros s. split; [easy|]. simpl. unfold multinomial_primal. lra. }
  intros i Hi. destruct (Hshared i Hi) as (Hown & Hsum & Heach). specialize (Hcost i Hi).
  set (log c := ln (share c i / cost i)). fold (log (own i)).
  assert (Hlog : \all_(c < K) share c i = cost i * exp (log c) /\
                   Rabs (log c - (z c i - multinomial_loss K z i)) <= ease / 2).
  { intros c Hc. specialize (Hbox i Hi c Hc). unfold softmax in Hbox. set (x := _ - _) in *.
    pose proof (exp_pos x). pose proof (exp_ineq1_le (ease / 2)) as Hfactor. fold factor in Hfactor.
    assert (1 <= factor) by (unfold factor; lra). unfold log. set (p := share c i / cost i).
    assert (E : share c i = cost i * p) by (unfold p; field; lra). cbv zeta in Hbox. rewrite E in *.
    assert (Hp : exp x <= p * factor /\ p <= exp x * factor).
    { split; [|nra].
      replace (exp x) with (cost i * exp x / factor * (factor / cost i)) by (field; lra).
      replace (p * factor) with (cost i * p * (factor / cost i)) by (field; lra).
      apply Rmult_le_compat_r; [apply Rlt_le, Rdiv_lt_0_compat|]; lra. }
    assert (0 < p) by nra. rewrite exp_ln by easy. split; [easy|].
    assert (Hrising : forall a b, exp a <= exp b -> a <= b).
    { intros a b ?. apply Rnot_lt_le. intros ?%exp_increasing. lra. }
    enough (x <= ln p + ease / 2 /\ ln p <= x + ease / 2) by (rewrite absolute_between; lra).
    split; apply Hrising; rewrite exp_plus, exp_ln by easy; nra. }
  split; [ring | split].
  - intros c Hc. fold (log c). destruct (Hlog c Hc) as [_ Hrival], (Hlog _ Hown) as [_ Hours].
    rewrite own_shortfall, absolute_between in *. lra.
  - intros t. eapply Rle_trans, (information_below_loss _ (fun c => share c i)); try easy;
      [|lia | apply Heach].
    replace (\sum_(c < K) exp _) with (exp (- log (own i))).
    + rewrite ln_exp, <- Hsum at 1. termwise c Hc. unfold log, Rdiv. lra.
    + apply (Rmult_eq_reg_l (cost i)); [|lra]. rewrite <- Hsum at 1. termwise c Hc.
      rewrite (proj1 (Hlog c Hc)) at 1. unfold Rminus. rewrite exp_plus. unfold log, Rdiv. ring.
Qed.

End Groups.
