(** A problem whose numbers are rational, and what its optimum is. *)

Require Export Definitions Rationals.

Record qform := {
  qterms : nat; qkind : loss; qsign : qvector; qtarget : qvector; qcost : qvector;
  qoffsets : nat; qmember : qmatrix; qtotal : qvector
}.

(** What the rows of the data mean. Only the lower triangle of a table K is read. *)
Inductive space :=
  | Features (D : nat) (X : qmatrix) (l1_ratio : option Q) (* with a ratio: the elastic net *)
  | Polynomial (D : nat) (X : qmatrix) (degree : nat) (coef0 gamma added : Q)
  | Table (rows : nat) (K : qmatrix)
  | Indefinite (rows : nat) (K : qmatrix). (* a table that is only nearly PSD *)

(** Term k is about the row [row k]. *)
Record problem := { shape : qform; row : nat -> nat; data : space }.

Definition mirrored (K : qmatrix) : qmatrix := fun i j => K (max i j) (min i j).

Section Meaning.
Variable p : problem.

Definition form_of : form := let F := shape p in {|
  terms := qterms F; kind := qkind F; sign := real_vector (qsign F);
  target := real_vector (qtarget F); cost := real_vector (qcost F);
  offsets := qoffsets F; member := real_matrix (qmember F); total := real_vector (qtotal F)
|}.

Definition points (X : qmatrix) : qmatrix := fun k => X (row p k).

Definition gram_of : matrix :=
  let dots D X := linear_kernel D (real_matrix (points X)) (real_matrix (points X)) in
  match data p with
  | Features D X _ => dots D X
  | Polynomial D X degree coef0 gamma added =>
      fun j k => polynomial_of_dot (dots D X) degree (Q2R coef0) (Q2R gamma) j k + Q2R added
  | Table _ K | Indefinite _ K => fun j k => Q2R (mirrored K (row p j) (row p k))
  end.

(** The rows themselves, or under a kernel any features that have its dot products. *)
Definition features_of (D : nat) (phi : matrix) : Prop :=
  match data p with
  | Features width X _ => D = width /\ phi = real_matrix (points X)
  | _ => has_features (qterms (shape p)) gram_of D phi
  end.

Definition values {A} (P : A -> program) (t : R) : Prop :=
  exists a, feasible (P a) /\ t = objective (P a).

Definition is_glb (E : R -> Prop) (v : R) : Prop := is_lub (fun t => E (- t)) (- v).

(** The infimum of the primal. A table that is not PSD has none, so take the dual's supremum. *)
Definition is_optimum (v : R) : Prop :=
  match data p with
  | Indefinite _ _ => is_lub (values (dual form_of gram_of)) v
  | Features D X (Some ratio) =>
      is_glb (values (sparse_primal form_of D (real_matrix (points X)) (Q2R ratio))) v
  | _ => exists D phi, features_of D phi /\ is_glb (values (primal form_of D phi)) v
  end.

(** Nothing meets the constraints, and so the dual has no bound. *)
Definition has_no_solution : Prop :=
  (forall D phi, features_of D phi -> forall w u, ~ feasible (primal form_of D phi (w, u))) /\
  (forall M, exists t, values (dual form_of gram_of) t /\ M < t).

End Meaning.

Definition total_of (numbers : list R) : R := fold_right Rplus 0 numbers.
