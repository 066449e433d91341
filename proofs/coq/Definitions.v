(** The words that the theorems use, beyond the equations themselves. *)

Require Export Sums Equations.

(** * Optima *)

Definition no_better (rival best : program) : Prop :=
  match goal best with
  | Minimise => objective best <= objective rival
  | Maximise => objective rival <= objective best
  end.

Definition optimal {A} (problem : A -> program) (a : A) : Prop :=
  feasible (problem a) /\
  forall rival, feasible (problem rival) -> no_better (problem rival) (problem a).

(** * The lecture's problems, for n points with D features, in the rows of X *)

Section Lecture.
Variables (n D : nat) (X : matrix) (y : vector).

Definition are_signs := \all_(i < n) y i = 1 \/ y i = -1.
Definition separable := exists w b, \all_(i < n) 0 < margin y (discriminant D w b X) i.

Definition hard_primal '(w, b) := hard_margin_primal n D w b X y.
Definition hard_dual alpha := hard_margin_dual n alpha y (linear_kernel D X X).
Definition soft_primal C '(w, b, xi) := soft_margin_primal n D w b xi X y C.
Definition soft_dual C alpha := soft_margin_dual n alpha y (linear_kernel D X X) C.
Definition hinge_form lam '(w, b) :=
  {| goal := Minimise; objective := hinge_objective n D w b X y lam; feasible := True |}.

Definition hard_kkt w b alpha :=
  (\all_(l < D) w l = weights n alpha X y l) /\                  (* (11) *)
  imbalance n alpha y = 0 /\                                     (* (12) *)
  (\all_(i < n) multiplier_residual alpha i >= 0) /\             (* (18) *)
  (\all_(i < n) margin_residual D w b X y i >= 0) /\             (* (19) *)
  (\all_(i < n) complementarity D w b alpha X y i = 0).          (* (20) *)

Definition soft_kkt C w b xi alpha :=
  (\all_(l < D) w l = weights n alpha X y l) /\                  (* (11) *)
  feasible (soft_primal C (w, b, xi)) /\                         (* (25), (26) *)
  feasible (soft_dual C alpha) /\                                (* (28), (29) *)
  (\all_(i < n) alpha i * relaxed_residual D w b xi X y i = 0) /\
  (\all_(i < n) (C - alpha i) * slack_residual xi i = 0).

End Lecture.

(** * Gram matrices *)

(** Symmetric and positive semi-definite, on n points. *)
Definition psd (n : nat) (K : matrix) : Prop :=
  (\all_(i < n) \all_(j < n) asymmetry K i j = 0) /\ forall c, 0 <= quadratic_form n c K.

(** The rows of phi, with D features each, have the dot products K. *)
Definition has_features (n : nat) (K : matrix) (D : nat) (phi : matrix) : Prop :=
  \all_(i < n) \all_(j < n) K i j = linear_kernel D phi phi i j.

(** * The general form

    Term k asks that [sign k * f k] reach [target k], and pays for falling short. Its f is
    w . phi k, plus the free offsets u that it is a [member] of. The objective also has
    [total g * u g] for each offset, so the dual needs alpha * sign to sum to that total there.
    A free b is one offset, with every term a member, and the total 0. *)

Inductive loss := Hinge | Squared | Hard | Logistic.

Record form := {
  terms : nat; kind : loss; sign : vector; target : vector; cost : vector;
  offsets : nat; member : matrix; total : vector
}.

Section GeneralForm.
Variable F : form.

Definition offset_of (u : vector) (k : nat) : R := \sum_(g < offsets F) u g * member F g k.

Definition surplus (D : nat) (phi : matrix) (w u : vector) : vector :=
  term_surplus (fun k => discriminant D w (offset_of u k) phi k) (sign F) (target F).

Definition primal_value (norm_squared : R) (r u : vector) : R :=
  match kind F with
  | Hinge => general_primal (terms F) norm_squared r (cost F) 1
  | Squared => general_primal (terms F) norm_squared r (cost F) 2
  | Hard => norm_squared / 2
  | Logistic => logistic_primal (terms F) norm_squared r (cost F)
  end + dot (offsets F) u (total F).

Definition dual_value (norm_squared : R) (alpha : vector) : R :=
  match kind F with
  | Squared => squared_loss_dual (terms F) norm_squared alpha (target F) (cost F)
  | Logistic => logistic_dual (terms F) norm_squared alpha (target F) (cost F)
  | _ => general_dual (terms F) norm_squared alpha (target F)
  end.

Definition in_domain (c a : R) : Prop :=
  0 <= a /\
  match kind F with
  | Hinge => a <= c | Squared => 0 < c | Hard => True | Logistic => 0 < c /\ a <= c
  end.

Definition meets_totals (alpha : vector) : Prop :=
  \all_(g < offsets F) imbalance (terms F) alpha (fun k => sign F k * member F g k) = total F g.

Definition primal (D : nat) (phi : matrix) '(w, u) : program := {|
  goal := Minimise;
  objective := primal_value (dot D w w) (surplus D phi w u) u;
  feasible := kind F = Hard -> \all_(k < terms F) 0 <= surplus D phi w u k
|}.

(** The same, with the elastic net in place of |w|^2 / 2. At the ratio 1 that is the L1 penalty. *)
Definition sparse_primal (D : nat) (phi : matrix) (l1_ratio : R) '(w, u) : program := {|
  goal := Minimise;
  objective := primal_value (2 * elastic_net D w l1_ratio) (surplus D phi w u) u;
  feasible := feasible (primal D phi (w, u))
|}.

(** K has the kernel's value for each pair of terms. *)
Definition dual (K : matrix) (alpha : vector) : program := {|
  goal := Maximise;
  objective := dual_value (quadratic_form (terms F) (fun k => alpha k * sign F k) K) alpha;
  feasible := (\all_(k < terms F) in_domain (cost F k) (alpha k)) /\ meets_totals alpha
|}.

(** * The rule kkt *)

(** At the surplus e, a loss of cost c falls at the rate a. *)
Definition is_slope (c e a : R) : Prop :=
  match kind F with
  | Hinge => 0 <= a <= c /\ (0 < e -> a = 0) /\ (e < 0 -> a = c)
  | Squared => 0 <= c /\ a = 2 * c * Rmax (- e) 0
  | Hard => 0 <= a /\ 0 <= e /\ (0 < e -> a = 0)
  | Logistic => 0 <= c /\ a = c / (1 + exp e)
  end.

(** Each multiplier is a slope within [ease] of the model's surplus, and they meet the totals. *)
Definition allowed (D : nat) (phi : matrix) (w u : vector) (ease : R) (alpha : vector) : Prop :=
  meets_totals alpha /\
  exists e, \all_(k < terms F)
    Rabs (e k - surplus D phi w u k) <= ease /\ is_slope (cost F k) (e k) (alpha k).

(** Each offset g has an anchor m g, and a term is measured from the anchors of its offsets.
    So with one free b that is one point among the data, and without offsets it is the origin. *)
Definition within (D : nat) (phi m : matrix) (radius : R) : Prop :=
  \all_(k < terms F)
    norm D (minus (phi k) (combination (offsets F) (fun g => member F g k) m)) <= radius.

Definition with_targets (t : vector) : form := {|
  terms := terms F; kind := kind F; sign := sign F; target := t; cost := cost F;
  offsets := offsets F; member := member F; total := total F
|}.

End GeneralForm.

(** What a pass guarantees of the model (w, u). Some model whose f is within [ease] of its f at
    every term is an exact optimum, once each target has moved by at most twice that. *)
Definition nearly_optimal (P : form -> vector * vector -> program) F D phi w u ease : Prop :=
  exists w' u' moved,
    (\all_(k < terms F) Rabs (surplus F D phi w u k - surplus F D phi w' u' k) <= ease) /\
    (\all_(k < terms F) Rabs (moved k - target F k) <= 2 * ease) /\
    optimal (P (with_targets F moved)) (w', u').

(** * Any loss and any penalty *)

(** A loss of all the surpluses at once, so that it may tie them together in groups. *)
Record joint_loss := { paid : vector -> R; permits : vector -> Prop }.

Definition any_primal (L : joint_loss) (penalty : vector -> R) D phi F '(w, u) : program := {|
  goal := Minimise;
  objective := penalty w + paid L (surplus F D phi w u) + dot (offsets F) u (total F);
  feasible := permits L (surplus F D phi w u)
|}.

(** - alpha is a subgradient of the loss at the n surpluses e. *)
Definition loss_slopes (n : nat) (L : joint_loss) (e alpha : vector) : Prop :=
  permits L e /\ forall r, permits L r -> paid L e - dot n alpha (minus r e) <= paid L r.

(** The multipliers are such slopes at surpluses that are within [ease] of r. *)
Definition eased_slopes (n : nat) (L : joint_loss) (r : vector) (ease : R) (alpha : vector) :=
  exists e, (\all_(k < n) Rabs (e k - r k) <= ease) /\ loss_slopes n L e alpha.

(** v is a subgradient of the penalty at w. *)
Definition penalty_slopes (D : nat) (penalty : vector -> R) (w v : vector) : Prop :=
  forall rival, penalty w + dot D (minus rival w) v <= penalty rival.

(** The loss of a form, in which each term pays on its own. *)
Definition loss_of (F : form) : joint_loss := {|
  paid r := primal_value F 0 r (fun _ => 0);
  permits r := kind F = Hard -> \all_(k < terms F) 0 <= r k
|}.

(** The elastic net, in which each weight has an L1 rate of its own in place of the ratio. *)
Definition moved_net (D : nat) (l1_ratio : R) (rates w : vector) : R :=
  elastic_net D w l1_ratio + \sum_(l < D) (rates l - l1_ratio) * Rabs (w l).

(** The least slope of that penalty at a weight t, if its rate may move by a share tol. *)
Definition least_slope (l1_ratio tol t : R) : R :=
  (if Rlt_dec 0 t then 1 - tol else - 1 - tol) * l1_ratio + (1 - l1_ratio) * t.

(** Each sum v is such a slope at a weight that is within [move] of the model's. *)
Definition in_ranges (D : nat) (l1_ratio tol : R) (w move v : vector) : Prop :=
  \all_(l < D) 0 <= move l /\
    least_slope l1_ratio tol (w l - move l) <= v l <= - least_slope l1_ratio tol (- w l - move l).

(** * Losses of a group: row i has the term c * n + i for each class c, and they share its cost *)

Section Groups.
Variables (n K : nat) (own : nat -> nat) (cost : vector).

(** A row falls short by nothing against its own class. *)
Definition shortfalls (r : vector) : matrix :=
  fun c i => if Nat.eq_dec c (own i) then 0 else - r (c * n + i)%nat.

Definition largest (z : matrix) (i : nat) : R := - (\min_(c < K) - z c i).

Definition crammer_singer : joint_loss :=
  {| paid r := dot n cost (largest (shortfalls r)); permits _ := True |}.

Definition multinomial : joint_loss :=
  {| paid r := multinomial_primal n K 0 (shortfalls r) cost; permits _ := True |}.

(** Each row divides its cost among the classes. Its multipliers are its rivals' shares. *)
Definition shared (share : matrix) (alpha : vector) : Prop :=
  \all_(i < n) (own i < K)%nat /\ \sum_(c < K) share c i = cost i /\
    \all_(c < K) 0 <= share c i /\
      alpha (c * n + i)%nat = if Nat.eq_dec c (own i) then 0 else share c i.

Definition softmax (z : matrix) : matrix := fun c i => exp (z c i - multinomial_loss K z i).

End Groups.
