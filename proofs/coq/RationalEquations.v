(* Made by refsvm/_study/coq/definitions.py, by running refsvm.equations. *)

Require Import Sums Equations Rationals.

Definition qdiscriminant (D : nat) (w : qvector) (b : Q) (X : qmatrix) : qvector :=
  (fun i => \qsum_(l < D) w l * X i l + b)%Q.

Lemma discriminant_agrees D w b X :
  real_vector (qdiscriminant D w b X) = discriminant D (real_vector w) (Q2R b) (real_matrix X).
Proof. unfold qdiscriminant, discriminant. same_expression. Qed.
#[export] Hint Rewrite discriminant_agrees : real.

Definition qweights (n : nat) (alpha : qvector) (X : qmatrix) (y : qvector) : qvector :=
  (fun l => \qsum_(i < n) alpha i * y i * X i l)%Q.

Lemma weights_agrees n alpha X y :
  real_vector (qweights n alpha X y) = weights n (real_vector alpha) (real_matrix X)
    (real_vector y).
Proof. unfold qweights, weights. same_expression. Qed.
#[export] Hint Rewrite weights_agrees : real.

Definition qimbalance (n : nat) (alpha : qvector) (y : qvector) : Q :=
  (\qsum_(i < n) alpha i * y i)%Q.

Lemma imbalance_agrees n alpha y :
  Q2R (qimbalance n alpha y) = imbalance n (real_vector alpha) (real_vector y).
Proof. unfold qimbalance, imbalance. same_expression. Qed.
#[export] Hint Rewrite imbalance_agrees : real.

Definition qlinear_kernel (D : nat) (X : qmatrix) (Z : qmatrix) : qmatrix :=
  (fun i j => \qsum_(l < D) X i l * Z j l)%Q.

Lemma linear_kernel_agrees D X Z :
  real_matrix (qlinear_kernel D X Z) = linear_kernel D (real_matrix X) (real_matrix Z).
Proof. unfold qlinear_kernel, linear_kernel. same_expression. Qed.
#[export] Hint Rewrite linear_kernel_agrees : real.

Definition qpolynomial_of_dot (dot : qmatrix) (degree : nat) (coef0 : Q) (gamma : Q) : qmatrix :=
  (fun i j => qpow (dot i j * gamma + coef0) degree)%Q.

Lemma polynomial_of_dot_agrees dot degree coef0 gamma :
  real_matrix (qpolynomial_of_dot dot degree coef0 gamma) = polynomial_of_dot (real_matrix dot)
    degree (Q2R coef0) (Q2R gamma).
Proof. unfold qpolynomial_of_dot, polynomial_of_dot. same_expression. Qed.
#[export] Hint Rewrite polynomial_of_dot_agrees : real.

Definition qquadratic_form (n : nat) (c : qvector) (gram : qmatrix) : Q :=
  (\qsum_(i < n) (\qsum_(j < n) c j * gram j i) * c i)%Q.

Lemma quadratic_form_agrees n c gram :
  Q2R (qquadratic_form n c gram) = quadratic_form n (real_vector c) (real_matrix gram).
Proof. unfold qquadratic_form, quadratic_form. same_expression. Qed.
#[export] Hint Rewrite quadratic_form_agrees : real.

Definition qterm_surplus (f : qvector) (sign : qvector) (target : qvector) : qvector :=
  (fun i => sign i * f i - target i)%Q.

Lemma term_surplus_agrees f sign target :
  real_vector (qterm_surplus f sign target) = term_surplus (real_vector f) (real_vector sign)
    (real_vector target).
Proof. unfold qterm_surplus, term_surplus. same_expression. Qed.
#[export] Hint Rewrite term_surplus_agrees : real.

Definition qgeneral_primal (n : nat) (norm_squared : Q) (surplus : qvector)
    (cost : qvector) (power : nat) : Q :=
  (norm_squared / 2 + \qsum_(i < n) cost i * (qpow (Qmax (- (surplus i)) 0) power))%Q.

Lemma general_primal_agrees n norm_squared surplus cost power :
  Q2R (qgeneral_primal n norm_squared surplus cost power) = general_primal n (Q2R norm_squared)
    (real_vector surplus) (real_vector cost) power.
Proof. unfold qgeneral_primal, general_primal. same_expression. Qed.
#[export] Hint Rewrite general_primal_agrees : real.

Definition qgeneral_dual (n : nat) (norm_squared : Q) (alpha : qvector)
    (target : qvector) : Q :=
  (\qsum_(i < n) alpha i * target i - norm_squared / 2)%Q.

Lemma general_dual_agrees n norm_squared alpha target :
  Q2R (qgeneral_dual n norm_squared alpha target) = general_dual n (Q2R norm_squared)
    (real_vector alpha) (real_vector target).
Proof. unfold qgeneral_dual, general_dual. same_expression. Qed.
#[export] Hint Rewrite general_dual_agrees : real.

Definition qsquared_loss_dual (n : nat) (norm_squared : Q) (alpha : qvector)
    (target : qvector) (cost : qvector) : Q :=
  (\qsum_(i < n) alpha i * target i - norm_squared / 2 - (\qsum_(i < n) qpow (alpha i) 2 / cost i)
    / 4)%Q.

Lemma squared_loss_dual_agrees n norm_squared alpha target cost :
  Q2R (qsquared_loss_dual n norm_squared alpha target cost) = squared_loss_dual n
    (Q2R norm_squared) (real_vector alpha) (real_vector target) (real_vector cost).
Proof. unfold qsquared_loss_dual, squared_loss_dual. same_expression. Qed.
#[export] Hint Rewrite squared_loss_dual_agrees : real.

Definition qelastic_net (D : nat) (w : qvector) (l1_ratio : Q) : Q :=
  (l1_ratio * (\qsum_(l < D) Qabs (w l)) + (1 - l1_ratio) * (\qsum_(l < D) qpow (w l) 2) / 2)%Q.

Lemma elastic_net_agrees D w l1_ratio :
  Q2R (qelastic_net D w l1_ratio) = elastic_net D (real_vector w) (Q2R l1_ratio).
Proof. unfold qelastic_net, elastic_net. same_expression. Qed.
#[export] Hint Rewrite elastic_net_agrees : real.

Definition qelastic_net_conjugate (D : nat) (sums : qvector) (l1_ratio : Q) : Q :=
  ((\qsum_(l < D) qpow (Qmax (Qabs (sums l) - l1_ratio) 0) 2) / (2 * (1 - l1_ratio)))%Q.

Lemma elastic_net_conjugate_agrees D sums l1_ratio :
  Q2R (qelastic_net_conjugate D sums l1_ratio) = elastic_net_conjugate D (real_vector sums)
    (Q2R l1_ratio).
Proof. unfold qelastic_net_conjugate, elastic_net_conjugate. same_expression. Qed.
#[export] Hint Rewrite elastic_net_conjugate_agrees : real.
