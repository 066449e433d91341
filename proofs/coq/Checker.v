(** The checker. It only evaluates: every search is left to whoever writes the witness. *)

Require Export Certificate RationalEquations.
Local Open Scope Q_scope.

Record witness := {
  alpha : qvector;   (* feasible for the dual *)
  point : qvector;   (* w itself, or under a kernel its coefficient for each term *)
  shifts : qvector;  (* the free offsets that go with it *)
  (* For a table: all but a dominant diagonal of it is a sum of [rank] weighted squares. *)
  rank : nat; factor : qmatrix; pivots : qvector;
  (* For an indefinite one: what to add to its diagonal, and a bound on the total of alpha. *)
  lift : Q; budget : option Q
}.

Definition qdot (D : nat) (u v : qvector) : Q := \qsum_(l < D) u l * v l.

(** * Is the kernel positive semi-definite? *)

Definition remainder (K : qmatrix) (z : witness) (i : nat) : qvector :=
  let scaled := stored (rank z) (fun l => pivots z l * factor z i l) in
  fun j => mirrored K i j - qdot (rank z) scaled (factor z j).

Definition is_dominant (rows : nat) (i : nat) (entries : qvector) : bool :=
  \qsum_(j < rows) Qabs (entries j) <=? 2 * entries i.

(** On the first [count] rows. *)
Definition is_mercer (s : space) (count : nat) (z : witness) : bool :=
  match s with
  | Features _ _ _ => true
  | Polynomial _ _ _ coef0 gamma added => (0 <=? coef0) && (0 <=? gamma) && (0 <=? added)
  | Gaussian _ _ gamma added => (0 <? gamma) && (0 <=? added)
  | Table rows K =>
      (count <=? rows)%nat && every (rank z) (fun l => 0 <=? pivots z l)
      && every rows (fun i => is_dominant rows i (remainder K z i))
  | Indefinite _ _ => false
  end.

(** Every term's row is below this. *)
Definition count_rows (p : problem) : nat := S (list_max (map (row p) (seq 0 (qterms (shape p))))).

(** From a number for each term, their sum over the terms of each row. *)
Definition on_rows (p : problem) (rows : nat) (c : qvector) : qvector :=
  let n := qterms (shape p) in
  let places := stored n (row p) in
  stored rows (fun r => \qsum_(k < n) (if (places k =? r)%nat then c k else 0)).

(** * The two objectives *)

Definition qgram (p : problem) : qmatrix :=
  let n := qterms (shape p) in
  let dots D X := qlinear_kernel D (points p X) (points p X) in
  match data p with
  | Features D X _ => dots D X (* and never asked for *)
  | Polynomial D X degree coef0 gamma added =>
      let K := qpolynomial_of_dot (dots D X) degree coef0 gamma in
      stored n (fun j => stored n (fun k => K j k + added))
  | Gaussian _ _ _ _ => fun _ _ => 0 (* and never believed *)
  | Table _ K | Indefinite _ K => fun j k => mirrored K (row p j) (row p k)
  end.

Definition has_rational_kernel (p : problem) : bool :=
  match data p with Gaussian _ _ _ _ => false | _ => true end.

Definition has_rational_loss (p : problem) : bool :=
  match qkind (shape p) with Logistic => false | _ => true end.

Section Objectives.
Variables (p : problem) (G : qmatrix) (z : witness).
Let F := shape p.
Let n := qterms F.

Definition dual_is_feasible : bool :=
  every n (fun k => (0 <=? alpha z k) &&
    match qkind F with
    | Hinge => alpha z k <=? qcost F k | Squared => 0 <? qcost F k | Hard => true
    | Logistic => (0 <? qcost F k) && (alpha z k <=? qcost F k)
    end)
  && every (qoffsets F) (fun g =>
    qimbalance n (alpha z) (fun k => qsign F k * qmember F g k) =? qtotal F g).

Definition sums (D : nat) (X : qmatrix) : qvector :=
  stored D (qweights n (alpha z) (points p X) (qsign F)).

Definition coefficients : qvector := stored n (fun k => alpha z k * qsign F k).

(** Under L1 the dual pays nothing for its sums, but none may exceed 1 in size. *)
Definition sums_are_allowed : bool :=
  match data p with
  | Features D X (Some ratio) =>
      if ratio =? 1 then let v := sums D X in every D (fun l => Qabs (v l) <=? 1) else ratio <? 1
  | _ => true
  end.

(** What stands for |w|^2 in the dual. *)
Definition dual_norm : Q :=
  match data p with
  | Features D X None => let v := sums D X in qdot D v v
  | Features D X (Some ratio) =>
      if ratio =? 1 then 0 else 2 * qelastic_net_conjugate D (sums D X) ratio
  | _ => qquadratic_form n coefficients G
  end.

Definition dual_at (norm_squared : Q) : Q :=
  match qkind F with
  | Squared => qsquared_loss_dual n norm_squared (alpha z) (qtarget F) (qcost F)
  | _ => qgeneral_dual n norm_squared (alpha z) (qtarget F)
  end.

(** And in the primal. *)
Definition primal_norm : Q :=
  match data p with
  | Features D _ None => qdot D (point z) (point z)
  | Features D _ (Some ratio) => 2 * qelastic_net D (point z) ratio
  | _ => qquadratic_form n (point z) G
  end.

Definition qsurplus : qvector :=
  let f k := let b := \qsum_(g < qoffsets F) shifts z g * qmember F g k in
    match data p with
    | Features D X _ => qdiscriminant D (point z) b (points p X) k
    | _ => qdiscriminant n (point z) b G k
    end in
  qterm_surplus f (qsign F) (qtarget F).

Definition primal_is_feasible : bool :=
  match qkind F with Hard => every n (fun k => 0 <=? qsurplus k) | _ => true end.

Definition primal_at (norm_squared : Q) : Q :=
  match qkind F with
  | Hinge => qgeneral_primal n norm_squared qsurplus (qcost F) 1
  | Squared => qgeneral_primal n norm_squared qsurplus (qcost F) 2
  | _ => norm_squared / 2
  end + qdot (qoffsets F) (shifts z) (qtotal F).

Definition totals_are_zero : bool := every (qoffsets F) (fun g => qtotal F g =? 0).

End Objectives.

(** * An indefinite table: lift its diagonal, and make each term pay for that *)

Section Lifting.
Variables (p : problem) (z : witness).
Let F := shape p.
Let n := qterms F.

(** A bound on the multiplier of term k. *)
Definition cap (k : nat) : Q :=
  match qkind F, budget z with
  | Hinge, Some most => Qmin (qcost F k) most
  | Logistic, _ | _, None => qcost F k
  | _, Some most => most
  end.

Definition dearer : qform := {|
  qterms := n; qkind := qkind F; qsign := qsign F;
  qtarget k :=
    match qkind F with Squared => qtarget F k | _ => qtarget F k + lift z * cap k / 2 end;
  qcost k :=
    match qkind F with Squared => qcost F k / (1 - 2 * lift z * qcost F k) | _ => cap k end;
  qoffsets := qoffsets F; qmember := qmember F; qtotal := qtotal F
|}.

Definition lifted : problem :=
  match data p with
  | Indefinite rows K => {| shape := dearer; row := row p;
      data := Table rows (fun i j => if (i =? j)%nat then K i j + lift z else K i j) |}
  | _ => p
  end.

Definition terms_can_pay : bool :=
  (0 <=? lift z)
  && every n (fun j => every n (fun k => if (row p j =? row p k)%nat
       then qsign F j * qsign F k <=? if (j =? k)%nat then 1 else 0 else true))
  && match qkind F, budget z with
     | Squared, _ => every n (fun k => 2 * lift z * qcost F k <? 1)
     | Hard, None => false
     | _, _ => true
     end.

(** With every target 1, multipliers that total more than twice the optimum do no good. *)
Definition budget_is_enough (upper : Q) : bool :=
  match budget z with
  | Some most => (0 <? most) && (2 * upper <=? most) && has_rational_loss p
                 && every n (fun k => qtarget F k =? 1) && totals_are_zero p
  | None => true
  end.

Definition lifting_is_sound (upper : Q) : bool :=
  match data p with Indefinite _ _ => terms_can_pay && budget_is_enough upper | _ => true end.

End Lifting.

(** * Verdicts *)

Record outcome := { mercer : bool; has_lower : bool; lower : Q; has_upper : bool; upper : Q }.

(** The tests that are exact under every kernel and loss. The rest is about the two objectives. *)
Definition outcome_for (p : problem) (z : witness) (low high : Q) (is_low is_high : bool) := {|
  mercer := is_mercer (data (lifted p z)) (count_rows p) z;
  has_lower := dual_is_feasible p z && sums_are_allowed p z && is_low; lower := low;
  has_upper := lifting_is_sound p z high && is_high; upper := high
|}.

(** RBF and the logistic loss are left to IntervalChecker.v. *)
Definition outcome_of '(p, z) : outcome :=
  let G := qgram p in
  let q := lifted p z in
  let H := match data p with Indefinite _ _ => qgram q | _ => G end in
  outcome_for p z (dual_at p z (dual_norm p G z)) (primal_at q H z (primal_norm q H z))
    (has_rational_kernel p && has_rational_loss p) (primal_is_feasible q H z).

Inductive verdict := Accepted | NotMercer | LowerUnproven | UpperUnproven | Unproven.

(** The claim is that [scale] times the sum of the parts' optima is between [low] and [high]. *)
Definition verdict_of (found : list outcome) (scale low high : Q) : verdict :=
  let scaled bound := scale * fold_right Qplus 0 (map bound found) in
  if negb (forallb mercer found) then NotMercer
  else if negb ((0 <=? scale) && forallb has_lower found && (low <=? scaled lower))
    then LowerUnproven
  else if negb (forallb has_upper found && (scaled upper <=? high)) then UpperUnproven
  else Accepted.

Definition check_optimum (parts : list (problem * witness)) := verdict_of (map outcome_of parts).

(** K c = 0, where c is alpha times the signs. Under an indefinite K, c' K c = 0 would be too weak.
    Under RBF, c must cancel on each row, so equal points have to be given as one row. *)
Definition cancels (p : problem) (z : witness) : bool :=
  let n := qterms (shape p) in
  let c := coefficients p z in
  match data p with
  | Features D X _ => let v := sums p z D X in every D (fun l => v l =? 0)
  | Gaussian _ _ _ _ =>
      let totals := on_rows p (count_rows p) c in every (count_rows p) (fun r => totals r =? 0)
  | _ => let G := qgram p in every n (fun k => \qsum_(j < n) c j * G j k =? 0)
  end.

(** The claim is that the hard margin has no solution. *)
Definition check_overlap (p : problem) (z : witness) : verdict :=
  let F := shape p in
  match qkind F with
  | Hard => if dual_is_feasible p z && totals_are_zero p && cancels p z
               && (0 <? qdot (qterms F) (alpha z) (qtarget F)) then Accepted else Unproven
  | _ => Unproven
  end.
