(* Made by refsvm/_study/coq/definitions.py, by running refsvm.equations. *)

Require Import Sums.

(** (1) (16) f(x): zero on the decision boundary, and positive on the side that w points to. *)
Definition discriminant (D : nat) (w : vector) (b : R) (X : matrix) : vector :=
  fun i => \sum_(l < D) w l * X i l + b.

(** (2) The distance from each point to the boundary; negative on the wrong side. *)
Definition distance (D : nat) (w : vector) (b : R) (X : matrix) (y : vector) : vector :=
  fun i => y i * (\sum_(l < D) w l * X i l + b) / sqrt (\sum_(l < D) w l * w l).

(** (3) The distance of the closest point, which the SVM makes as large as it can. *)
Definition smallest_distance (n : nat) (D : nat) (w : vector) (b : R) (X : matrix)
    (y : vector) : R :=
  \min_(i < n) y i * (\sum_(l < D) w l * X i l + b) / sqrt (\sum_(l < D) w l * w l).

(** (4) Zero when w and b are scaled so that the closest point has margin 1. *)
Definition closest_point_residual (n : nat) (D : nat) (w : vector) (b : R)
    (X : matrix) (y : vector) : R :=
  \min_(i < n) y i * (\sum_(l < D) w l * X i l + b) - 1.

(** (5) (7) (9) (19) At least zero for each point whose margin is at least 1. *)
Definition margin_residual (D : nat) (w : vector) (b : R) (X : matrix) (y : vector) : vector :=
  fun i => y i * (\sum_(l < D) w l * X i l + b) - 1.

(** (6) The distance from the boundary to the planes f = 1 and f = -1. *)
Definition inverse_norm (D : nat) (w : vector) : R :=
  1 / sqrt (\sum_(l < D) w l * w l).

(** (6) (7) Make the band between f = -1 and f = 1 as wide as it can be while it stays empty. *)
Definition widest_margin (n : nat) (D : nat) (w : vector) (b : R) (X : matrix)
    (y : vector) : program := {|
  goal := Maximise;
  objective := 1 / sqrt (\sum_(l < D) w l * w l);
  feasible := (\all_(i < n) y i * (\sum_(l < D) w l * X i l + b) - 1 >= 0)
|}.

(** (8) Half of |w|^2: smallest where the margin is widest. *)
Definition primal_objective (D : nat) (w : vector) : R :=
  (\sum_(l < D) w l * w l) / 2.

(** (8) (9) The same problem as a quadratic program in w and b. *)
Definition hard_margin_primal (n : nat) (D : nat) (w : vector) (b : R) (X : matrix)
    (y : vector) : program := {|
  goal := Minimise;
  objective := (\sum_(l < D) w l * w l) / 2;
  feasible := (\all_(i < n) y i * (\sum_(l < D) w l * X i l + b) - 1 >= 0)
|}.

(** (10) The primal objective, less each constraint's residual at its price alpha. *)
Definition lagrangian (n : nat) (D : nat) (w : vector) (b : R) (alpha : vector)
    (X : matrix) (y : vector) : R :=
  (\sum_(l < D) w l * w l) / 2 - \sum_(i < n) alpha i * (y i * (\sum_(l < D) w l * X i l + b) - 1).

(** (11) The w at which the Lagrangian is least. *)
Definition weights (n : nat) (alpha : vector) (X : matrix) (y : vector) : vector :=
  fun l => \sum_(i < n) alpha i * y i * X i l.

(** (12) (15) (29) Zero when the two classes carry the same total of alpha. *)
Definition imbalance (n : nat) (alpha : vector) (y : vector) : R :=
  \sum_(i < n) alpha i * y i.

(** (13) (27) The Lagrangian minimised over w and b; a lower bound on the primal for feasible
    alpha. *)
Definition dual_objective (n : nat) (alpha : vector) (y : vector) (gram : matrix) : R :=
  \sum_(i < n) alpha i - (\sum_(i < n) (\sum_(j < n) alpha j * y j * gram j i) * (alpha i * y i))
    / 2.

(** (13) (14) (15) The dual of (8)-(9), with one variable for each point. *)
Definition hard_margin_dual (n : nat) (alpha : vector) (y : vector) (gram : matrix) : program := {|
  goal := Maximise;
  objective := \sum_(i < n) alpha i - (\sum_(i < n) (\sum_(j < n) alpha j * y j * gram j i) *
    (alpha i * y i)) / 2;
  feasible := (\all_(i < n) alpha i >= 0) /\ (\sum_(i < n) alpha i * y i = 0)
|}.

(** (14) (18) At least zero for each multiplier that is allowed. *)
Definition multiplier_residual (alpha : vector) : vector :=
  fun i => alpha i.

(** (17) (30) f(x) from the multipliers and dot products alone, without w. *)
Definition dual_discriminant (n : nat) (alpha : vector) (b : R) (y : vector)
    (gram : matrix) : vector :=
  fun i => \sum_(j < n) alpha j * y j * gram j i + b.

(** (20) Zero for each point that has alpha = 0 or lies on the margin. *)
Definition complementarity (D : nat) (w : vector) (b : R) (alpha : vector)
    (X : matrix) (y : vector) : vector :=
  fun i => alpha i * (y i * (\sum_(l < D) w l * X i l + b) - 1).

(** (21) For each training point, the b that would put it on the margin. *)
Definition intercepts (n : nat) (alpha : vector) (y : vector) (gram : matrix) : vector :=
  fun i => y i - \sum_(j < n) alpha j * y j * gram j i.

(** (22) The mean of (21) over the points where `support` is 1; it is 0 at the others. *)
Definition mean_intercept (n : nat) (alpha : vector) (y : vector) (gram : matrix)
    (support : vector) : R :=
  (\sum_(i < n) support i * (y i - \sum_(j < n) alpha j * y j * gram j i)) /
    (\sum_(i < n) support i).

(** (23) (25) At least zero for each point whose slack xi covers what its margin lacks. *)
Definition relaxed_residual (D : nat) (w : vector) (b : R) (xi : vector)
    (X : matrix) (y : vector) : vector :=
  fun i => y i * (\sum_(l < D) w l * X i l + b) - 1 + xi i.

(** (24) Half of |w|^2, plus the slack at a price of C for each unit. *)
Definition soft_objective (n : nat) (D : nat) (w : vector) (xi : vector) (C : R) : R :=
  (\sum_(l < D) w l * w l) / 2 + C * (\sum_(i < n) xi i).

(** (24) (25) (26) The primal problem in which a point may buy its way inside the margin. *)
Definition soft_margin_primal (n : nat) (D : nat) (w : vector) (b : R) (xi : vector)
    (X : matrix) (y : vector) (C : R) : program := {|
  goal := Minimise;
  objective := (\sum_(l < D) w l * w l) / 2 + C * (\sum_(i < n) xi i);
  feasible := (\all_(i < n) y i * (\sum_(l < D) w l * X i l + b) - 1 + xi i >= 0) /\
    (\all_(i < n) xi i >= 0)
|}.

(** (26) At least zero for each slack that is allowed. *)
Definition slack_residual (xi : vector) : vector :=
  fun i => xi i.

(** (27) The Lagrangian that the lecture leaves out: alpha prices (25), and mu prices (26). *)
Definition soft_lagrangian (n : nat) (D : nat) (w : vector) (b : R) (xi : vector)
    (alpha : vector) (mu : vector) (X : matrix) (y : vector) (C : R) : R :=
  (\sum_(l < D) w l * w l) / 2 + C * (\sum_(i < n) xi i) - \sum_(i < n) alpha i * (y i *
    (\sum_(l < D) w l * X i l + b) - 1 + xi i) - \sum_(i < n) mu i * xi i.

(** (27) (28) (29) The dual of (24)-(26): that of the hard margin, with alpha capped at C. *)
Definition soft_margin_dual (n : nat) (alpha : vector) (y : vector) (gram : matrix)
    (C : R) : program := {|
  goal := Maximise;
  objective := \sum_(i < n) alpha i - (\sum_(i < n) (\sum_(j < n) alpha j * y j * gram j i) *
    (alpha i * y i)) / 2;
  feasible := (\all_(i < n) alpha i >= 0) /\ (\all_(i < n) C - alpha i >= 0) /\
    (\sum_(i < n) alpha i * y i = 0)
|}.

(** (28) Both at least zero for each multiplier between 0 and C. *)
Definition box_residuals1 (alpha : vector) (C : R) : vector :=
  fun i => alpha i.
Definition box_residuals2 (alpha : vector) (C : R) : vector :=
  fun i => C - alpha i.

(** (31) phi(x), which lifts a number to three dimensions. *)
Definition quadratic_features1 (x : R) : R :=
  1.
Definition quadratic_features2 (x : R) : R :=
  sqrt 2 * x.
Definition quadratic_features3 (x : R) : R :=
  x ^ 2.

(** (32) The dot product of phi(x) and phi(z), without building either. *)
Definition quadratic_kernel (x : R) (z : R) : R :=
  (1 + x * z) ^ 2.

(** (32) (32) in any dimension and of any degree. *)
Definition polynomial_kernel (D : nat) (X : matrix) (Z : matrix) (degree : nat) : matrix :=
  fun i j => (\sum_(l < D) X i l * Z j l + 1) ^ degree.

(** (32) The polynomial kernel as a function of the dot product. *)
Definition polynomial_of_dot (dot : matrix) (degree : nat) (coef0 : R) (gamma : R) : matrix :=
  fun i j => (dot i j * gamma + coef0) ^ degree.

(** (33) A bell of width sigma: 1 for equal points, and near 0 for distant ones. *)
Definition rbf_kernel (D : nat) (X : matrix) (Z : matrix) (sigma : R) : matrix :=
  fun i j => exp ((- (\sum_(l < D) (X i l - Z j l) * (X i l - Z j l))) * (1 / (2 * (sigma ^ 2)))).

(** (33) The RBF kernel as a function of the squared distance. *)
Definition rbf_of_distance (squared_distance : matrix) (gamma : R) : matrix :=
  fun i j => exp ((- (squared_distance i j)) * gamma).

(** (33) The libraries' gamma for the lecture's sigma. *)
Definition gamma_of_sigma (sigma : R) : R :=
  1 / (2 * (sigma ^ 2)).

(** (34) What each margin lacks of 1, which is also the least slack that (25) and (26) allow. *)
Definition hinge_loss (margins : vector) : vector :=
  fun i => Rmax (1 - margins i) 0.

(** (34) The soft margin without constraints: total hinge loss, plus lambda times |w|^2. *)
Definition hinge_objective (n : nat) (D : nat) (w : vector) (b : R) (X : matrix)
    (y : vector) (lam : R) : R :=
  \sum_(i < n) Rmax (1 - y i * (\sum_(l < D) w l * X i l + b)) 0 + lam * (\sum_(l < D) w l * w l).

(** (34) The C at which (24) is C times (34). *)
Definition cost_of_lambda (lam : R) : R :=
  1 / (2 * lam).

(** y f(x): positive where the point is classified correctly. *)
Definition margin (y : vector) (f : vector) : vector :=
  fun i => y i * f i.

(** How far from the origin x falls when it is projected on the direction of w. *)
Definition projection_length (D : nat) (w : vector) (X : matrix) : vector :=
  fun i => (\sum_(l < D) w l * X i l) / sqrt (\sum_(l < D) w l * w l).

(** Both zero for each point whose margin fits its alpha. *)
Definition case_residuals1 (alpha : vector) (margins : vector) (C : R) : vector :=
  fun i => alpha i * Rmax (margins i - 1) 0.
Definition case_residuals2 (alpha : vector) (margins : vector) (C : R) : vector :=
  fun i => (C - alpha i) * Rmax (1 - margins i) 0.

(** The dot product of each row of X with each row of Z. *)
Definition linear_kernel (D : nat) (X : matrix) (Z : matrix) : matrix :=
  fun i j => \sum_(l < D) X i l * Z j l.

(** Zero everywhere when the kernel is symmetric on these points. *)
Definition asymmetry (gram : matrix) : matrix :=
  fun i j => gram i j - gram j i.

(** At least zero for every c exactly when the Gram matrix is positive semi-definite. *)
Definition quadratic_form (n : nat) (c : vector) (gram : matrix) : R :=
  \sum_(i < n) (\sum_(j < n) c j * gram j i) * c i.

(** How far each term is beyond its target; negative where it falls short. *)
Definition term_surplus (f : vector) (sign : vector) (target : vector) : vector :=
  fun i => sign i * f i - target i.

(** Half of |w|^2, plus what every term pays for its least slack. *)
Definition general_primal (n : nat) (norm_squared : R) (surplus : vector)
    (cost : vector) (power : nat) : R :=
  norm_squared / 2 + \sum_(i < n) cost i * ((Rmax (- (surplus i)) 0) ^ power).

(** The dual for power 1 and for the hard margin, with w = sum of alpha * sign * phi(x). *)
Definition general_dual (n : nat) (norm_squared : R) (alpha : vector)
    (target : vector) : R :=
  \sum_(i < n) alpha i * target i - norm_squared / 2.

(** The dual for power 2, where a quadratic penalty takes the place of alpha <= cost. *)
Definition squared_loss_dual (n : nat) (norm_squared : R) (alpha : vector)
    (target : vector) (cost : vector) : R :=
  \sum_(i < n) alpha i * target i - norm_squared / 2 - (\sum_(i < n) (alpha i) ^ 2 / cost i) / 4.

(** A mixture of |w|_1 and |w|^2 / 2. At a ratio of 1 it is the L1 penalty. *)
Definition elastic_net (D : nat) (w : vector) (l1_ratio : R) : R :=
  l1_ratio * (\sum_(l < D) Rabs (w l)) + (1 - l1_ratio) * (\sum_(l < D) (w l) ^ 2) / 2.

(** What the dual pays for sums = sum of alpha * y * x, at a ratio below 1. *)
Definition elastic_net_conjugate (D : nat) (sums : vector) (l1_ratio : R) : R :=
  (\sum_(l < D) (Rmax (Rabs (sums l) - l1_ratio) 0) ^ 2) / (2 * (1 - l1_ratio)).

(** Half of |w|^2, plus each term's logistic loss. With targets of 0, a surplus is y f(x). *)
Definition logistic_primal (n : nat) (norm_squared : R) (surplus : vector)
    (cost : vector) : R :=
  norm_squared / 2 + \sum_(i < n) cost i * ln (1 + exp (- (surplus i))).

(** The dual, for 0 <= alpha <= cost. At the optimum alpha / cost is p(the other label | x). *)
Definition logistic_dual (n : nat) (norm_squared : R) (alpha : vector)
    (target : vector) (cost : vector) : R :=
  \sum_(i < n) alpha i * target i - norm_squared / 2 + \sum_(i < n) cost i * ((- (alpha i /
    cost i)) * ln (alpha i / cost i) + (- (1 - alpha i / cost i)) * ln (1 - alpha i / cost i)).

(** -log p(the row's label | x), from f_k(x) - f_y(x) in a line for each class k. *)
Definition multinomial_loss (K : nat) (shortfall : matrix) : vector :=
  fun i => ln (\sum_(k < K) exp (shortfall k i)).

(** Half of |W|^2, plus each row's loss. *)
Definition multinomial_primal (n : nat) (K : nat) (norm_squared : R)
    (shortfall : matrix) (cost : vector) : R :=
  norm_squared / 2 + \sum_(i < n) cost i * ln (\sum_(k < K) exp (shortfall k i)).

(** The dual, for any chances of the classes, where W = sum of cost * (own - chance) * x. *)
Definition multinomial_dual (n : nat) (K : nat) (norm_squared : R) (chance : matrix)
    (cost : vector) : R :=
  \sum_(k < K) (\sum_(i < n) cost i * ((- (chance k i)) * ln (chance k i))) - norm_squared / 2.
