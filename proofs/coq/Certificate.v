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
  | Gaussian (D : nat) (X : qmatrix) (gamma added : Q)
  | Table (rows : nat) (K : qmatrix)
  | Indefinite (rows : nat) (K : qmatrix). (* a table that is only nearly PSD *)

(** Term k is about the row [row k]. *)
Record problem := { shape : qform; row : nat -> nat; data : space }.

Definition mirrored (K : qmatrix) : qmatrix := fun i j => K (max i j) (min i j).

Definition squared_distances (D : nat) (X : matrix) : matrix :=
  fun i j => dot D (minus (X i) (X j)) (minus (X i) (X j)).

(** The kernel's value for each pair of rows. [added] is the square of a penalised intercept's B. *)
Definition kernel_of (s : space) : matrix :=
  let dots D X := linear_kernel D (real_matrix X) (real_matrix X) in
  match s with
  | Features D X _ => dots D X
  | Polynomial D X degree coef0 gamma added =>
      fun i j => polynomial_of_dot (dots D X) degree (Q2R coef0) (Q2R gamma) i j + Q2R added
  | Gaussian D X gamma added =>
      fun i j => rbf_of_distance (squared_distances D (real_matrix X)) (Q2R gamma) i j + Q2R added
  | Table _ K | Indefinite _ K => real_matrix (mirrored K)
  end.

Section Meaning.
Variable p : problem.

Definition form_of : form := let F := shape p in {|
  terms := qterms F; kind := qkind F; sign := real_vector (qsign F);
  target := real_vector (qtarget F); cost := real_vector (qcost F);
  offsets := qoffsets F; member := real_matrix (qmember F); total := real_vector (qtotal F)
|}.

Definition points (X : qmatrix) : qmatrix := fun k => X (row p k).

Definition gram_of : matrix := fun j k => kernel_of (data p) (row p j) (row p k).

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

(** Nothing meets the constraints, and so the dual has no bound. A table that is not PSD has no
    features, so this is also said of each f that is a combination of the kernel's columns. *)
Definition has_no_solution : Prop :=
  (forall D phi, features_of D phi -> forall w u, ~ feasible (primal form_of D phi (w, u))) /\
  (forall c u, ~ feasible (primal form_of (qterms (shape p)) gram_of (c, u))) /\
  (forall M, exists t, values (dual form_of gram_of) t /\ M < t).

End Meaning.

Definition total_of (numbers : list R) : R := fold_right Rplus 0 numbers.

(** Each problem has an optimum, and [scale] times their sum is between [low] and [high]. *)
Definition optima_between (problems : list problem) (scale low high : Q) : Prop :=
  (exists optima, Forall2 is_optimum problems optima) /\
  forall optima, Forall2 is_optimum problems optima ->
    Q2R low <= Q2R scale * total_of optima <= Q2R high.

(** * The lecture's two problems, as a certificate states them *)

(** The penalty is |w|^2 / 2, and the kernel has features. *)
Definition is_plain (s : space) : Prop :=
  match s with Features _ _ (Some _) | Indefinite _ _ => False | _ => True end.

Definition lecture_form (kind : loss) (n : nat) (y : qvector) (C : Q) : qform := {|
  qterms := n; qkind := kind; qsign := y; qtarget _ := 1%Q; qcost _ := C;
  qoffsets := 1; qmember _ _ := 1%Q; qtotal _ := 0%Q
|}.
