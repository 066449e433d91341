(** What is proved, in the order of Xiaojin Zhu's "Support Vector Machines" (CS769, 2010).

    This file has the statements alone. Their words are defined in Definitions.v, and for the last
    two in Certificate.v. The equations are in Equations.v, which is made by running the Python
    functions of the same names. Each theorem holds for all n and D, over the real numbers. *)

Require Import Definitions Certificate.
Require Duality HardMargin SoftMargin Gram Limits HingeForm GeneralForm KktRule Checker Soundness.

Section Lecture.

(** n points with D features each, and their labels, which are -1 or 1. *)
Variables (n D : nat) (X : matrix) (y : vector).
Hypothesis labels : are_signs n y.

(** * 1. The separable case: the primal (8)-(9), and the dual (13)-(15) *)

Section Separable.
Let primal := hard_primal n D X y.
Let dual := hard_dual n D X y.

Theorem hard_margin_feasible_iff_separable :
  separable n D X y <-> exists w b, feasible (primal (w, b)).
Proof. apply HardMargin.separable_iff_feasible. Qed.

Theorem hard_margin_weak_duality w b alpha :
  feasible (primal (w, b)) -> feasible (dual alpha) ->
  objective (dual alpha) <= objective (primal (w, b)).
Proof. apply HardMargin.hard_is_dual. Qed.

(** "They are equivalent": on separable data both have an optimum, and it is the same. *)
Theorem hard_margin_strong_duality :
  separable n D X y ->
  exists w b alpha,
    optimal primal (w, b) /\ optimal dual alpha /\
    objective (primal (w, b)) = objective (dual alpha).
Proof. now apply HardMargin.hard_strong_duality. Qed.

(** (11), (12) and (18)-(20) are necessary and sufficient. *)
Theorem hard_margin_kkt w b alpha :
  optimal primal (w, b) /\ optimal dual alpha <-> hard_kkt n D X y w b alpha.
Proof. now apply HardMargin.hard_optimal_iff_kkt. Qed.

Theorem hard_margin_w_is_unique w b w' b' :
  optimal primal (w, b) -> optimal primal (w', b') -> \all_(l < D) w l = w' l.
Proof. now apply HardMargin.hard_w_unique. Qed.

End Separable.

(** * 2. The non-separable case: the primal (24)-(26), and the dual (27)-(29) *)

Section Slack.
Variable C : R.
Hypothesis price : 0 < C.
Let primal := soft_primal n D X y C.
Let dual := soft_dual n D X y C.

Theorem soft_margin_weak_duality w b xi alpha :
  feasible (primal (w, b, xi)) -> feasible (dual alpha) ->
  objective (dual alpha) <= objective (primal (w, b, xi)).
Proof. apply SoftMargin.soft_weak_duality. Qed.

Theorem soft_margin_strong_duality :
  exists w b xi alpha,
    optimal primal (w, b, xi) /\ optimal dual alpha /\
    objective (primal (w, b, xi)) = objective (dual alpha).
Proof. now apply SoftMargin.soft_strong_duality. Qed.

Theorem soft_margin_kkt w b xi alpha :
  optimal primal (w, b, xi) /\ optimal dual alpha <-> soft_kkt n D X y C w b xi alpha.
Proof. now apply SoftMargin.soft_optimal_iff_kkt. Qed.

Theorem soft_margin_w_is_unique w b xi w' b' xi' :
  optimal primal (w, b, xi) -> optimal primal (w', b', xi') -> \all_(l < D) w l = w' l.
Proof. now apply SoftMargin.soft_w_unique. Qed.

End Slack.

(** * 3. The kernel trick

    By the first theorem, all of the above holds under any such kernel, with its features for X. *)

Theorem psd_iff_it_has_features K : psd n K <-> exists M phi, has_features n K M phi.
Proof. apply Gram.psd_iff_features. Qed.

Theorem linear_kernel_is_psd : psd n (linear_kernel D X X).
Proof. apply Gram.psd_linear. Qed.

(** (32), of any degree. *)
Theorem polynomial_kernel_is_psd degree : psd n (polynomial_kernel D X X degree).
Proof. apply Gram.psd_lecture_polynomial. Qed.

Theorem scaled_polynomial_kernel_is_psd degree coef0 gamma :
  0 <= coef0 -> 0 <= gamma -> psd n (polynomial_of_dot (linear_kernel D X X) degree coef0 gamma).
Proof. apply Gram.psd_polynomial. Qed.

(** (33). *)
Theorem rbf_kernel_is_psd sigma : 0 < sigma -> psd n (rbf_kernel D X X sigma).
Proof. apply Limits.psd_rbf. Qed.

Theorem sum_of_kernels_is_psd K L : psd n K -> psd n L -> psd n (fun i j => K i j + L i j).
Proof. apply Gram.psd_sum. Qed.

Theorem product_of_kernels_is_psd K L : psd n K -> psd n L -> psd n (fun i j => K i j * L i j).
Proof. apply Gram.psd_product. Qed.

(** * 4. The hinge form (34), with C = 1 / (2 lambda) *)

Section Hinge.
Variable lam : R.
Hypothesis weight : 0 < lam.
Let C := cost_of_lambda lam.
Let constrained := soft_primal n D X y C.
Let hinge := hinge_form n D X y lam.

(** For each w and b, the least value of (24) over the slack is C times (34). *)
Theorem hinge_form_has_the_same_values w b :
  (forall xi, feasible (constrained (w, b, xi)) ->
     C * objective (hinge (w, b)) <= objective (constrained (w, b, xi))) /\
  (exists xi, feasible (constrained (w, b, xi)) /\
     objective (constrained (w, b, xi)) = C * objective (hinge (w, b))).
Proof. now apply HingeForm.hinge_is_least_over_slack. Qed.

Theorem hinge_form_has_the_same_optima w b :
  optimal hinge (w, b) <-> exists xi, optimal constrained (w, b, xi).
Proof. now apply HingeForm.hinge_same_optima. Qed.

End Hinge.
End Lecture.

(** * Beyond the lecture: bounds, verdicts and certificates *)

(** For each loss, any offsets with any totals, and any kernel K that has features phi. *)
Theorem general_weak_duality F D phi K w u alpha :
  has_features (terms F) K D phi ->
  feasible (primal F D phi (w, u)) -> feasible (dual F K alpha) ->
  objective (dual F K alpha) <= objective (primal F D phi (w, u)).
Proof. apply GeneralForm.weak_duality. Qed.

(** Let the data lie within [radius] of the anchor m, and let the model w, u pass the rule kkt:
    allowed multipliers sum to a w' near w. Raise each offset by [shift], so that f'(m) = f(m).
    Then f' is within tol of f on that ball, and is the exact optimum for targets within 2 tol. *)
Theorem kkt_rule_guarantee F D phi w u alpha m radius tol :
  let w' := weights (terms F) alpha phi (sign F) in
  let shift := dot D (minus w w') m in
  are_signs (terms F) (sign F) -> is_anchor F D m ->
  (\all_(k < terms F) norm D (minus (phi k) m) <= radius) ->
  allowed F D phi w u tol alpha -> norm D (minus w w') * radius <= tol ->
  (forall z, norm D (minus z m) <= radius -> Rabs (dot D w z - (dot D w' z + shift)) <= tol) /\
  exists moved,
    (\all_(k < terms F) Rabs (moved k - target F k) <= 2 * tol) /\
    optimal (primal (with_targets F moved) D phi) (w', fun g => u g + shift).
Proof. apply KktRule.kkt_guarantee. Qed.

(** If the checker accepts, each part of the problem has an optimum, and their sum is as claimed. *)
Theorem accepted_interval_holds_the_optimum parts scale low high :
  Checker.check_optimum parts scale low high = Checker.Accepted ->
  (exists optima, Forall2 is_optimum (map fst parts) optima) /\
  forall optima, Forall2 is_optimum (map fst parts) optima ->
    Q2R low <= Q2R scale * total_of optima <= Q2R high.
Proof. apply Soundness.check_optimum_sound. Qed.

Theorem accepted_overlap_has_no_solution p witness :
  Checker.check_overlap p witness = Checker.Accepted -> has_no_solution p.
Proof. apply Soundness.check_overlap_sound. Qed.
