(** What a certificate of a kkt verdict claims. *)

Require Export Certificate.

(** A model of a problem, and the numbers of the rule. A vector of the feature space is given by a
    coefficient for each of [rows] rows. Those are the training rows and any further points: the
    model's centres, or under the linear kernel its w. *)
Record audit := {
  subject : problem; rows : nat; model : qvector; model_offsets : qvector;
  ease : Q; cost_move : Q; allowance : Q;
  (* Under an L1 part: the share by which a rate may move, and how far each weight may. *)
  rate_move : Q; weight_move : qvector
}.

Definition with_costs (F : form) (c : vector) : form := {|
  terms := terms F; kind := kind F; sign := sign F; target := target F; cost := c;
  offsets := offsets F; member := member F; total := total F
|}.

Section Meaning.
Variables (A : audit) (D : nat) (psi : matrix).

(** psi has the features of each row. *)
Definition rows_have_features : Prop :=
  match data (subject A) with
  | Features width X _ => D = width /\ psi = real_matrix X
  | s => has_features (rows A) (kernel_of s) D psi
  end.

Let F := form_of (subject A).
Let phi k := psi (row (subject A) k).
Let w := combination (rows A) (real_vector (model A)) psi.
Let u := real_vector (model_offsets A).

Definition are_near_costs (c : vector) : Prop :=
  \all_(k < terms F) Rabs (c k - cost F k) <= Q2R (cost_move A) * cost F k.

(** What the sum v of the multipliers must meet. *)
Definition fits_the_model (v : vector) : Prop :=
  match data (subject A) with
  | Features _ _ (Some ratio) =>
      in_ranges D (Q2R ratio) (Q2R (rate_move A)) w (real_vector (weight_move A)) v
  | _ => norm D (minus w v) <= Q2R (allowance A)
  end.

(** The rule kkt. *)
Definition passes : Prop := exists c alpha, are_near_costs c /\
  allowed (with_costs F c) D phi w u (Q2R (ease A)) alpha /\
  fits_the_model (weights (terms F) alpha phi (sign F)).

(** Its guarantee. The model is within [reach] of an optimum, for costs and L1 rates that have
    moved as the rule allows, and for targets that have moved by at most twice [reach]. *)
Definition is_nearly_optimal (reach : R) : Prop := exists c, are_near_costs c /\
  let F' := with_costs F c in
  match data (subject A) with
  | Features _ _ (Some ratio) => exists rates,
      (\all_(l < D) Rabs (rates l - Q2R ratio) <= Q2R (rate_move A) * Q2R ratio) /\
      nearly_optimal
        (any_primal (loss_of F') (moved_net D (Q2R ratio) rates) D phi) F' D phi w u reach
  | _ => nearly_optimal (fun moved => primal moved D phi) F' D phi w u reach
  end.

End Meaning.

(** The rows have features, and the statement holds whichever are taken. *)
Definition in_feature_space (A : audit) (statement : nat -> matrix -> Prop) : Prop :=
  (exists D psi, rows_have_features A D psi) /\
  forall D psi, rows_have_features A D psi -> statement D psi.

(** A model that reports its multipliers also fails if they are too far outside the dual's domain:
    below 0, above a cost, or away from the total of an offset. *)
Definition is_infeasible (F : form) (reported below above : vector) (imbalanced : R) : Prop :=
  (exists k, (k < terms F)%nat /\
     (reported k < - below k \/ (kind F = Hinge \/ kind F = Logistic) /\
       cost F k + above k < reported k))
  \/ exists g, (g < offsets F)%nat /\
     imbalanced < Rabs
       (imbalance (terms F) reported (fun k => sign F k * member F g k) - total F g).
