(** What refsvm/_trusted/arithmetic/float_tier.py computes. Its constants are in Constants.v. *)

Require Export Floats Constants.

(** Each of n true coefficients is between [low] and [high], and [middle] stands in for it. *)
Record coefficients := { true_value : vector; low : vector; high : vector; middle : vector }.

Definition are_enclosed (n : nat) (c : coefficients) : Prop :=
  \all_(l < n) low c l <= true_value c l <= high c l.

(** FloatTier._split, for a count of k roundings. *)
Definition weight (c : coefficients) (k : nat) : vector := fun l =>
  let radius := Rmax (rnd (high c l - middle c l)) (rnd (middle c l - low c l)) in
  weight_of radius (Rabs (middle c l)) k UNIT_ROUNDOFF.

(** The bound on a dot product holds, if the value and its error are summed in these two ways.
    The row that is multiplied may be one rounding away from the true row, as a centred one is. *)
Definition bounds_the_dot_product (n k : nat) (for_value for_error : vector -> R -> Prop) : Prop :=
  forall row rounded c value error,
    are_enclosed n c -> (\all_(l < n) off_by 1 (rounded l) (row l)) ->
    for_value (fun l => rounded l * middle c l) value ->
    for_error (fun l => Rabs (rounded l) * weight c k l) error ->
    Rabs (value - dot n row (true_value c)) <= radius_of error.

(** tiles.Power: the base is one dot product, whose last term is the constant. *)
Definition base_terms (D : nat) (centre z : vector) (scale shift : R) : vector :=
  fun l => if (l <? D)%nat then centre l * rnd (z l * scale) else shift.

Definition row_size (D : nat) (gamma coef0 : R) (x : vector) : R :=
  sqrt (dot D x x * gamma + Rabs coef0 + LEAST_SQUARE).

(** FloatTier.polynomial_times takes an upper bound on this for its error. *)
Definition polynomial_error n D (C : matrix) z c degree gamma coef0 k : R :=
  row_size D gamma coef0 z ^ degree
    * (\sum_(j < n) row_size D gamma coef0 (C j) ^ degree * weight c k j)
  + (\sum_(j < n) Rabs (middle c j)) * TINY.
