(** The multipliers that the rule kkt allows a term are a range, whose ends can be computed. *)

Require Import Definitions KktRule.

Section Range.

(** The cost is from [cheap] to [dear], and the surplus from [least] to [most]. *)
Variables (F : form) (cheap dear least most : R).
Hypothesis (Hcosts : 0 < cheap <= dear) (Hsurplus : least <= most).

Definition in_range (a : R) : Prop :=
  match kind F with
  | Hinge => 0 <= a <= dear /\ (a = 0 \/ least <= 0) /\ (cheap <= a \/ 0 <= most)
  | Squared => 2 * cheap * Rmax (- most) 0 <= a <= 2 * dear * Rmax (- least) 0
  | Hard => 0 <= a /\ (a = 0 \/ least <= 0) /\ 0 <= most
  | Logistic => cheap <= a * (1 + exp most) /\ a * (1 + exp least) <= dear
  end.

Lemma exp_rises x y : exp x <= exp y -> x <= y.
Proof. intros H. apply Rnot_lt_le. intros ?%exp_increasing. lra. Qed.

Lemma slope_in_range a : in_range a ->
  exists c e, cheap <= c <= dear /\ least <= e <= most /\ is_slope F c e a.
Proof.
  unfold in_range, is_slope. destruct (kind F).
  - intros (Hbox & Habove & Hbelow). exists (Rmax cheap a), (Rmax least (Rmin most 0)).
    unfold Rmax, Rmin. repeat destruct Rle_dec; lra.
  - intros H. destruct (Rle_dec (2 * cheap * Rmax (- least) 0) a) as [Hlarge|Hsmall].
    + destruct (Rle_dec 0 least); [exists cheap, least | exists (a / (2 * - least)), least].
      * rewrite (Rmax_right (- least)) in * by lra. lra.
      * rewrite (Rmax_left (- least)) in * by lra. set (c := a / _).
        assert (a = 2 * c * - least) by (unfold c; field; lra). nra.
    + exists cheap. set (t := a / (2 * cheap)).
      assert (a = 2 * cheap * t) by (unfold t; field; lra).
      assert (Rmax (- most) 0 <= t < Rmax (- least) 0) as Ht by nra. exists (Rmin most (- t)).
      revert Ht. unfold Rmax, Rmin. repeat destruct Rle_dec; try lra; nra.
  - intros (Hsign & Habove & Hbelow). exists cheap, (Rmax least 0).
    unfold Rmax. destruct Rle_dec; lra.
  - intros [Hlow Hhigh]. pose proof (exp_pos least). pose proof (exp_pos most).
    destruct (Rle_dec cheap (a * (1 + exp least))).
    + exists (a * (1 + exp least)), least. repeat split; try lra. field. lra.
    + assert (0 < a) by nra. set (odds := cheap / a - 1).
      assert (E : cheap = a * (1 + odds)) by (unfold odds; field; lra).
      assert (exp least <= odds <= exp most) by nra. exists cheap, (ln odds).
      repeat split; try lra; try apply exp_rises; rewrite exp_ln by lra; try lra.
      rewrite E. field. lra.
Qed.

End Range.
