(** Each generated definition is the formula that the lecture prints under its number.

    The right sides are typed in by hand. A theorem can survive a slip in an equation: RBF with the
    wrong width is still a kernel. This file does not. *)

Require Import Sums Equations.

Section Formulas.
Variables (n D i j l p : nat) (X Z K : matrix) (y w alpha mu xi u m : vector).
Variables (b C lam sigma gamma r x z : R).

Let f i := dot D w (X i) + b.
Let double_sum := \sum_(i < n) \sum_(j < n) alpha i * alpha j * y i * y j * K j i.

(** * 1. The separable case *)

Fact eq_1 : discriminant D w b X i = dot D w (X i) + b.  Proof. easy. Qed.
Fact the_margin : margin y f i = y i * f i.  Proof. easy. Qed.
Fact the_projection : projection_length D w X i = dot D w (X i) / norm D w.  Proof. easy. Qed.
Fact eq_2 : distance D w b X y i = y i * f i / norm D w.  Proof. easy. Qed.
Fact eq_3 : smallest_distance n D w b X y = \min_(i < n) y i * f i / norm D w.  Proof. easy. Qed.
Fact eq_4 : closest_point_residual n D w b X y = (\min_(i < n) y i * f i) - 1.  Proof. easy. Qed.
Fact eq_5 : margin_residual D w b X y i = y i * f i - 1.  Proof. easy. Qed.
Fact eq_6 : inverse_norm D w = 1 / norm D w.  Proof. easy. Qed.

Fact eq_6_to_7 : widest_margin n D w b X y =
  {| goal := Maximise; objective := 1 / norm D w; feasible := \all_(i < n) y i * f i - 1 >= 0 |}.
Proof. easy. Qed.

Fact eq_8 : primal_objective D w = dot D w w / 2.  Proof. easy. Qed.

Fact eq_8_to_9 : hard_margin_primal n D w b X y =
  {| goal := Minimise; objective := dot D w w / 2; feasible := \all_(i < n) y i * f i - 1 >= 0 |}.
Proof. easy. Qed.

Fact eq_10 : lagrangian n D w b alpha X y = dot D w w / 2 - \sum_(i < n) alpha i * (y i * f i - 1).
Proof. easy. Qed.

Fact eq_11 : weights n alpha X y l = \sum_(i < n) alpha i * y i * X i l.  Proof. easy. Qed.
Fact eq_12 : imbalance n alpha y = \sum_(i < n) alpha i * y i.  Proof. easy. Qed.

Fact eq_13 : dual_objective n alpha y K = \sum_(i < n) alpha i - double_sum / 2.
Proof. unfold dual_objective. do 2 f_equal. apply sum_ext. intros. termwise k Hk. ring. Qed.

Fact eq_13_to_15 : hard_margin_dual n alpha y K = {|
  goal := Maximise; objective := dual_objective n alpha y K;
  feasible := (\all_(i < n) alpha i >= 0) /\ \sum_(i < n) alpha i * y i = 0 |}.
Proof. easy. Qed.

Fact eq_17 : dual_discriminant n alpha b y K i = (\sum_(j < n) alpha j * y j * K j i) + b.
Proof. easy. Qed.

Fact eq_18 : multiplier_residual alpha i = alpha i.  Proof. easy. Qed.
Fact eq_20 : complementarity D w b alpha X y i = alpha i * (y i * f i - 1).  Proof. easy. Qed.

Fact eq_21 : intercepts n alpha y K i = y i - \sum_(j < n) alpha j * y j * K j i.
Proof. easy. Qed.

(** m is 1 at the support vectors, and 0 elsewhere. *)
Fact eq_22 : mean_intercept n alpha y K m = dot n m (intercepts n alpha y K) / sum n m.
Proof. easy. Qed.

(** * 2. Slack *)

Fact eq_23 : relaxed_residual D w b xi X y i = y i * f i - 1 + xi i.  Proof. easy. Qed.
Fact eq_24 : soft_objective n D w xi C = dot D w w / 2 + C * sum n xi.  Proof. easy. Qed.
Fact eq_26 : slack_residual xi i = xi i.  Proof. easy. Qed.

Fact eq_24_to_26 : soft_margin_primal n D w b xi X y C = {|
  goal := Minimise; objective := dot D w w / 2 + C * sum n xi;
  feasible := (\all_(i < n) y i * f i - 1 + xi i >= 0) /\ (\all_(i < n) xi i >= 0) |}.
Proof. easy. Qed.

Fact the_soft_lagrangian : soft_lagrangian n D w b xi alpha mu X y C =
  soft_objective n D w xi C - dot n alpha (relaxed_residual D w b xi X y) - dot n mu xi.
Proof. easy. Qed.

Fact eq_28 : (box_residuals1 alpha C i, box_residuals2 alpha C i) = (alpha i, C - alpha i).
Proof. easy. Qed.

Fact eq_27_to_29 : soft_margin_dual n alpha y K C = {|
  goal := Maximise; objective := dual_objective n alpha y K;
  feasible := (\all_(i < n) alpha i >= 0) /\ (\all_(i < n) C - alpha i >= 0) /\
              \sum_(i < n) alpha i * y i = 0 |}.
Proof. easy. Qed.

Fact the_three_cases : (case_residuals1 alpha u C i, case_residuals2 alpha u C i) =
  (alpha i * Rmax (u i - 1) 0, (C - alpha i) * Rmax (1 - u i) 0).
Proof. easy. Qed.

(** * 3. Kernels *)

Fact eq_31 : (quadratic_features1 x, quadratic_features2 x, quadratic_features3 x) =
  (1, sqrt 2 * x, x ^ 2).
Proof. easy. Qed.

Fact eq_32 : quadratic_kernel x z = (1 + x * z) ^ 2.  Proof. easy. Qed.

Fact any_degree : polynomial_kernel D X Z p i j = (dot D (X i) (Z j) + 1) ^ p.
Proof. easy. Qed.

Fact any_polynomial : polynomial_of_dot K p r gamma i j = (K i j * gamma + r) ^ p.
Proof. easy. Qed.

Fact eq_33 (d := minus (X i) (Z j)) :
  rbf_kernel D X Z sigma i j = exp (- dot D d d * (1 / (2 * sigma ^ 2))).
Proof. easy. Qed.

Fact any_rbf : rbf_of_distance K gamma i j = exp (- K i j * gamma).  Proof. easy. Qed.
Fact the_gamma : gamma_of_sigma sigma = 1 / (2 * sigma ^ 2).  Proof. easy. Qed.
Fact the_linear_kernel : linear_kernel D X Z i j = dot D (X i) (Z j).  Proof. easy. Qed.
Fact the_asymmetry : asymmetry K i j = K i j - K j i.  Proof. easy. Qed.

Fact the_quadratic_form : quadratic_form n u K = \sum_(i < n) (\sum_(j < n) u j * K j i) * u i.
Proof. easy. Qed.

(** * 4. The hinge form *)

Fact the_hinge : hinge_loss u i = Rmax (1 - u i) 0.  Proof. easy. Qed.

Fact eq_34 :
  hinge_objective n D w b X y lam = (\sum_(i < n) Rmax (1 - y i * f i) 0) + lam * dot D w w.
Proof. easy. Qed.

Fact the_cost : cost_of_lambda lam = 1 / (2 * lam).  Proof. easy. Qed.

(** * Beyond the lecture: the general form, where r is |w|^2, and the elastic net of ratio r *)

Variables (sign target cost : vector).

Fact the_surplus : term_surplus f sign target i = sign i * f i - target i.  Proof. easy. Qed.

Fact the_primal : general_primal n r u cost p = r / 2 + \sum_(k < n) cost k * Rmax (- u k) 0 ^ p.
Proof. easy. Qed.

Fact the_dual : general_dual n r alpha target = dot n alpha target - r / 2.  Proof. easy. Qed.

Fact the_squared_dual : squared_loss_dual n r alpha target cost =
  dot n alpha target - r / 2 - (\sum_(k < n) alpha k ^ 2 / cost k) / 4.
Proof. easy. Qed.

Fact the_logistic_primal :
  logistic_primal n r u cost = r / 2 + \sum_(k < n) cost k * ln (1 + exp (- u k)).
Proof. easy. Qed.

Fact the_logistic_dual (H := fun q => - q * ln q + - (1 - q) * ln (1 - q)) :
  logistic_dual n r alpha target cost =
  dot n alpha target - r / 2 + \sum_(k < n) cost k * H (alpha k / cost k).
Proof. easy. Qed.

(** Here there are p classes, and Z has a line for each. *)
Fact the_multinomial_loss : multinomial_loss p Z i = ln (\sum_(k < p) exp (Z k i)).
Proof. easy. Qed.

Fact the_multinomial_primal :
  multinomial_primal n p r Z cost = r / 2 + dot n cost (multinomial_loss p Z).
Proof. easy. Qed.

Fact the_multinomial_dual : multinomial_dual n p r Z cost =
  \sum_(k < p) \sum_(j < n) cost j * (- Z k j * ln (Z k j)) - r / 2.
Proof. easy. Qed.

Fact the_elastic_net :
  elastic_net D w r = r * (\sum_(l < D) Rabs (w l)) + (1 - r) * (\sum_(l < D) w l ^ 2) / 2.
Proof. easy. Qed.

Fact its_conjugate :
  elastic_net_conjugate D w r = (\sum_(l < D) Rmax (Rabs (w l) - r) 0 ^ 2) / (2 * (1 - r)).
Proof. easy. Qed.

End Formulas.
