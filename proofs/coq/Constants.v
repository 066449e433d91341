(* Made by refsvm/_study/coq/definitions.py, from rounding.py. *)

Require Import Floats.

Definition UNIT_ROUNDOFF : R := 1 / 2 ^ 53.

Definition TINY : R := 1 / 2 ^ 900.

Definition LEAST_SQUARE : R := 1 / 2 ^ 700.

(** A bound on an error, from its first-order estimate as floats compute that. *)
Definition radius_of (error : R) : R :=
  (rnd ((rnd (error * (4548635623644201 / 2 ^ 52))) + TINY)).

(** What a coefficient adds to the error, for each unit of the entry that it multiplies. *)
Definition weight_of (radius : R) (size : R) (roundings : nat) (u : R) : R :=
  (rnd ((rnd (radius + (rnd (size * (rnd ((INR roundings) * u)))))) + TINY)).

(** A product, the sum within a tile, and the sum over the tiles. *)
Definition tile_roundings (length : nat) (columns : nat) : nat :=
  (((Nat.min length columns) + (length / columns)) + 1).

(** Subtracting the origin from a row is one more rounding. *)
Definition centred_roundings (roundings : nat) : nat :=
  (roundings + 1).

(** So many rows are summed at once, which leaves no more blocks than that. *)
Definition block_size (count : nat) : nat :=
  ((Nat.sqrt count) + 1).

(** The centring, the sum within a block, and the sum over the blocks. *)
Definition block_roundings (size : nat) : nat :=
  ((2 * size) + 1).

(** The base of a polynomial kernel has length + 4 roundings, and each factor adds one more. *)
Definition power_roundings (degree : nat) (length : nat) : nat :=
  (degree * (length + 5)).
