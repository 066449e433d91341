(** How a certificate's numbers are written for Coq, which reads machine integers quickest. *)

Require Export Rationals Uint63.
Export ListNotations.

(** An integer, as its digits in base 2^62, the least first. *)
Inductive integer := Plus (digits : list int) | Minus (digits : list int).

Definition magnitude (digits : list int) : Z :=
  fold_right (fun digit higher => to_Z digit + Z.shiftl higher 62)%Z 0%Z digits.

Definition value_of (number : integer) : Z :=
  match number with Plus digits => magnitude digits | Minus digits => - magnitude digits end.

Definition fraction (above below : integer) : Q := value_of above # Z.to_pos (value_of below).

(** Numerators over one denominator. *)
Definition vector_of (below : integer) (above : list integer) : qvector :=
  let common := Z.to_pos (value_of below) in
  let entries := map (fun each => value_of each # common) above in
  fun i => nth i entries 0%Q.

Definition matrix_of (rows : list qvector) : qmatrix := fun i => nth i rows (fun _ => 0%Q).

Definition indices_of (numbers : list int) : nat -> nat :=
  let entries := map (fun each => Z.to_nat (to_Z each)) numbers in fun i => nth i entries O.

(** Term k is a member of the offset [offset k], and of no other. *)
Definition members_of (offset : nat -> nat) : qmatrix :=
  fun g k => if Nat.eqb (offset k) g then 1%Q else 0%Q.
