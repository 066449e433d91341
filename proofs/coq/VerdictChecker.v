(** The checker of kkt verdicts. It only evaluates, in intervals: no witness is believed. *)

Require Export Verdict Checker Intervals.

Record pass := {
  multipliers : qvector;
  anchor : qvector; radius : Q  (* a coefficient for each row, and the ball's size *)
}.

Record fail := { direction : qvector; (* on the rows *) along : qvector (* in the offsets *) }.

Definition some (n : nat) (test : nat -> bool) : bool := existsb test (seq 0 n).

Section Checker.
Context {bits : precision}.
Variable A : audit.

Let p := subject A.
Let F := shape p.
Let n := qterms F.

Definition cheap (k : nat) : Q := qcost F k * (1 - cost_move A).
Definition dear (k : nat) : Q := qcost F k * (1 + cost_move A).

(** [z] is there for a table, which it shows to be positive semi-definite. *)
Definition is_well_posed (z : witness) : bool :=
  (is_mercer (data p) (rows A) z && (count_rows p <=? rows A)%nat
   && (0 <=? ease A) && (0 <=? cost_move A) && (cost_move A <? 1) && (0 <=? allowance A)
   && every n (fun k => (0 <? qcost F k) && ((qsign F k =? 1) || (qsign F k =? -1))))%Q.

(** Under an L1 part the features are written out, and these are exact. *)
Definition written_out (D : nat) (X : qmatrix) (c : qvector) : qvector :=
  stored D (fun l => \qsum_(r < rows A) c r * X r l).

Definition qleast_slope (ratio t : Q) : Q :=
  ((if t <=? 0 then - 1 - rate_move A else 1 - rate_move A) * ratio + (1 - ratio) * t)%Q.

Definition least_sum (ratio : Q) (w : qvector) l := qleast_slope ratio (w l - weight_move A l).
Definition most_sum (ratio : Q) (w : qvector) l :=
  (- qleast_slope ratio (- w l - weight_move A l))%Q.

Local Open Scope interval_scope.

(** The dot product of two vectors, from the coefficients of one and the other's products. *)
Definition inner (c : qvector) (values : nat -> I.type) := \isum_(r < rows A) iq (c r) * values r.

Definition rise (values : nat -> I.type) (u : qvector) (k : nat) :=
  iq (qsign F k) * (values (row p k) + \isum_(g < qoffsets F) iq (u g) * iq (qmember F g k)).

Definition isurplus (values : nat -> I.type) (k : nat) :=
  rise values (model_offsets A) k - iq (qtarget F k).

Definition products_for (vectors : list qvector) :=
  products (data p) (rows A) (fun r => existsb (fun c => negb (c r =? 0)%Q) vectors).

(** * A pass *)

Definition is_in_range (k : nat) (surplus : I.type) (a : Q) : bool :=
  let (least, most) := (surplus - iq (ease A), surplus + iq (ease A)) in
  let may_pay := (a =? 0)%Q || is_nonneg (- least) in
  match qkind F with
  | Hinge => (0 <=? a)%Q && (a <=? dear k)%Q && may_pay && ((cheap k <=? a)%Q || is_nonneg most)
  | Squared => is_nonneg (iq a - iq 2 * iq (cheap k) * ipositive_part (- most))
               && is_nonneg (iq 2 * iq (dear k) * ipositive_part (- least) - iq a)
  | Hard => (0 <=? a)%Q && may_pay && is_nonneg most
  | Logistic => is_nonneg (iq a * (iq 1 + iexp most) - iq (cheap k))
                && is_nonneg (iq (dear k) - iq a * (iq 1 + iexp least))
  end.

Definition sums_fit (times : qvector -> nat -> I.type) (sums : qvector) : bool :=
  match data p with
  | Features D X (Some ratio) =>
      let (w, v) := (written_out D X (model A), written_out D X sums) in
      ((0 <=? ratio) && (ratio <=? 1) && (0 <=? rate_move A) && (rate_move A <=? 1)
       && (qdot D (weight_move A) (weight_move A) <=? allowance A * allowance A)
       && every D (fun l => (0 <=? weight_move A l)
                            && (least_sum ratio w l <=? v l) && (v l <=? most_sum ratio w l)))%Q
  | _ => let apart := stored (rows A) (fun r => model A r - sums r)%Q in
         is_nonneg (isquare (iq (allowance A)) - inner apart (times apart))
  end.

Definition is_in_ball (times : qvector -> nat -> I.type) (y : pass) : bool :=
  let (towards, K) := (times (anchor y), entry (data p) (rows A)) in
  let length := inner (anchor y) towards in
  every n (fun k => let (r, share) := (row p k, \isum_(g < qoffsets F) iq (qmember F g k)) in
    is_nonneg (isquare (iq (radius y))
      - (K r r - iq 2 * (share * towards r) + share * share * length))).

Definition check_pass (z : witness) (y : pass) (reach : Q) : verdict :=
  let a := multipliers y in
  let sums := on_rows p (rows A) (fun k => a k * qsign F k)%Q in
  let times := products_for (model A :: sums :: anchor y :: nil) in
  let values := times (model A) in
  if is_well_posed z
     && every (qoffsets F) (fun g =>
       qimbalance n a (fun k => qsign F k * qmember F g k) =? qtotal F g)%Q
     && every n (fun k => is_in_range k (isurplus values k) (a k))
     && sums_fit times sums && is_in_ball times y
     && ((0 <=? radius y) && (ease A <=? reach) && (allowance A * radius y <=? reach))%Q
  then Accepted else Unproven.

(** * A fail *)

(** Holds every multiplier that term k is allowed. *)
Definition islopes (k : nat) (surplus : I.type) : I.type :=
  let (c, e) := (ibetween (cheap k) (dear k), surplus + ibetween (- ease A) (ease A)) in
  match qkind F with
  | Hinge => if is_positive e then I.zero else if is_positive (- e) then c else ibetween 0 (dear k)
  | Squared => iq 2 * c * ipositive_part (- e)
  | Hard => if is_positive e then I.zero else iabove 0
  | Logistic => c / (iq 1 + iexp e)
  end.

(** At most the dot product of the direction with any sum that fits the model. *)
Definition least_product (values towards : nat -> I.type) (step : qvector) : I.type :=
  match data p with
  | Features D X (Some ratio) =>
      let (w, v) := (written_out D X (model A), written_out D X step) in
      \isum_(l < D) iq (v l) * ibetween (least_sum ratio w l) (most_sum ratio w l)
  | _ => inner step values - iq (allowance A) * isqrt (inner step towards)
  end.

(** Either the direction separates the model from all allowed sums, or a hard margin is broken. *)
Definition check_fail (z : witness) (y : fail) : verdict :=
  let times := products_for (model A :: direction y :: nil) in
  let (values, towards) := (times (model A), times (direction y)) in
  let gain := least_product values towards (direction y)
              + iq (qdot (qoffsets F) (along y) (qtotal F))
              - \isum_(k < n) islopes k (isurplus values k) * rise towards (along y) k in
  let is_inside := match qkind F with
    | Hard => some n (fun k => is_positive (- (isurplus values k + iq (ease A)))) | _ => false
    end in
  if is_well_posed z && (is_positive gain || is_inside) then Accepted else Unproven.

End Checker.

Definition check_infeasible (p : problem) (reported below above : qvector) (imbalanced : Q) :=
  let F := shape p in
  let has_cap := match qkind F with Hinge | Logistic => true | _ => false end in
  if (some (qterms F) (fun k =>
        (reported k <? - below k) || has_cap && (qcost F k + above k <? reported k))
      || some (qoffsets F) (fun g => imbalanced <?
        Qabs (qimbalance (qterms F) reported (fun k => qsign F k * qmember F g k) - qtotal F g)))%Q
  then Accepted else Unproven.
