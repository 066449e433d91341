(** The words of the rounding theorems: float64, and the ways in which a sum may be computed.

    Subnormal numbers are included. Overflow is not, as refsvm leaves floats at any infinity. *)

Require Export Sums List Permutation.
From Flocq Require Import Core.

Definition is_float : R -> Prop := generic_format radix2 (FLT_exp (-1074) 53).

(** To the nearest float, with ties to even. *)
Definition rnd : R -> R := round radix2 (FLT_exp (-1074) 53) ZnearestE.

(** What floats can make of the sum of the listed terms, each of which is an exact product. *)
Inductive adds (term : vector) : list nat -> R -> Prop :=
  | Product i : adds term (i :: nil) (rnd (term i))
  | Addition l m x y : adds term l x -> adds term m y -> adds term (l ++ m) (rnd (x + y))
  | Fused i l x : adds term l x -> adds term (i :: l) (rnd (term i + x))
  | Reordered l m x : Permutation l m -> adds term l x -> adds term m x.

(** x is the sum of n terms, in any order, with or without fused multiply-adds. *)
Definition float_sum (n : nat) (term : vector) (x : R) : Prop := adds term (seq 0 n) x.

(** The terms are cut into tiles of [width]. Each tile is summed so, and then the tiles are. *)
Definition tiled_sum (width n : nat) (term : vector) (x : R) : Prop :=
  exists tiles part, (n <= tiles * width < n + width)%nat /\ float_sum tiles part x /\
    \all_(j < tiles) float_sum (Nat.min width (n - j * width)) (fun i => term (j * width + i)%nat)
      (part j).

Fixpoint float_power (base : R) (degree : nat) : R :=
  match degree with O => 1 | S lower => rnd (float_power base lower * base) end.

(** x' is x but for a relative error of k times 2^-53. *)
Definition off_by (k x' x : R) : Prop := Rabs (x' - x) <= k / 2 ^ 53 * Rabs x.
