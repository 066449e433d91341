(** What is proved, in the order of Xiaojin Zhu's "Support Vector Machines" (CS769, 2010).

    This file has the statements alone. Their words are defined in Definitions.v; for certificates
    in Certificate.v and Verdict.v; and for rounding in Floats.v and FloatTier.v. Equations.v and
    Constants.v are made from the Python functions of the same names. Each theorem holds for all n
    and D, over the real numbers. *)

Require Import Definitions Certificate Verdict.
Require Duality HardMargin SoftMargin Gram Limits HingeForm GeneralForm KktRule Groups Lecture.
Require Checker Soundness IntervalChecker VerdictChecker VerdictSoundness FloatTier Rounding.

Section Points.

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
End Points.

(** * Beyond the lecture: bounds *)

(** For each loss, any offsets with any totals, and any kernel K that has features phi. *)
Theorem general_weak_duality F D phi K w u alpha :
  has_features (terms F) K D phi ->
  feasible (primal F D phi (w, u)) -> feasible (dual F K alpha) ->
  objective (dual F K alpha) <= objective (primal F D phi (w, u)).
Proof. apply GeneralForm.weak_duality. Qed.

(** * What a pass of the rule kkt guarantees

    The data lie within [radius] of the anchors m. [ease] is the tolerance in the unit of f, and may
    be any number. The multipliers alpha are the witness, and they add up to [sums]. *)

Section Guarantee.
Variables (F : form) (D : nat) (phi m : matrix) (w u alpha : vector) (radius ease : R).
Hypothesis (signs : are_signs (terms F) (sign F)) (ball : within F D phi m radius).
Let sums := weights (terms F) alpha phi (sign F).

(** The hinge, its square, the hard margin and the logistic loss, under the penalty |w|^2 / 2. *)
Theorem kkt_rule_guarantee :
  allowed F D phi w u ease alpha -> norm D (minus w sums) * radius <= ease ->
  nearly_optimal (fun moved => primal moved D phi) F D phi w u ease.
Proof. now apply KktRule.kkt_guarantee with m. Qed.

(** Any loss, and any penalty that has the sums for a subgradient at some w' near w. *)
Theorem kkt_rule_guarantee_for_any_loss L penalty w' :
  meets_totals F alpha -> eased_slopes (terms F) L (surplus F D phi w u) ease alpha ->
  penalty_slopes D penalty w' sums -> norm D (minus w w') * radius <= ease ->
  nearly_optimal (any_primal L penalty D phi) F D phi w u ease.
Proof. now apply KktRule.any_guarantee with m. Qed.

Theorem half_squared_norm_has_w_for_its_slope : penalty_slopes D (primal_objective D) sums sums.
Proof. apply KktRule.norm_slopes. Qed.

(** Any loss, under L1 or the elastic net. Each weight's L1 rate moves by at most a share tol. *)
Theorem kkt_rule_guarantee_under_l1 L ratio tol move :
  0 <= ratio <= 1 -> 0 <= tol <= 1 ->
  meets_totals F alpha -> eased_slopes (terms F) L (surplus F D phi w u) ease alpha ->
  in_ranges D ratio tol w move sums -> 0 <= radius -> norm D move * radius <= ease ->
  exists rates, (\all_(l < D) Rabs (rates l - ratio) <= tol * ratio) /\
    nearly_optimal (any_primal L (moved_net D ratio rates) D phi) F D phi w u ease.
Proof. intros ? ?. now apply KktRule.sparse_guarantee with m. Qed.

(** The next three theorems give [eased_slopes] for each loss of refsvm. *)
Theorem allowed_multipliers_are_eased_slopes : allowed F D phi w u ease alpha ->
  meets_totals F alpha /\ eased_slopes (terms F) (loss_of F) (surplus F D phi w u) ease alpha.
Proof. apply KktRule.allowed_slopes. Qed.

End Guarantee.

(** A row shares its cost among the classes whose shortfall is within [ease] of its largest. *)
Theorem crammer_singer_multipliers_are_eased_slopes n K own cost share alpha r ease :
  shared n K own cost share alpha -> 0 <= ease -> let z := shortfalls n own r in
  (\all_(i < n) \all_(c < K) 0 < share c i -> largest K z i - ease <= z c i) ->
  eased_slopes (K * n) (crammer_singer n K own cost) r ease alpha.
Proof. apply Groups.crammer_singer_slopes. Qed.

(** Each class's share is its chance times the cost, but for a factor of 1 + ease / 2. *)
Theorem multinomial_multipliers_are_eased_slopes n K own cost share alpha r ease :
  shared n K own cost share alpha -> 0 <= ease -> (\all_(i < n) 0 < cost i) ->
  (\all_(i < n) \all_(c < K) let due := cost i * softmax K (shortfalls n own r) c i in
     due / (1 + ease / 2) <= share c i <= due * (1 + ease / 2)) ->
  eased_slopes (K * n) (multinomial n K own cost) r ease alpha.
Proof. apply Groups.multinomial_slopes. Qed.

(** The bound on f holds on the whole ball, and not only at the training rows. *)
Theorem kkt_rule_keeps_f_on_the_ball D w w' m x radius ease :
  norm D (minus w w') * radius <= ease -> norm D (minus x m) <= radius ->
  Rabs (dot D w x - (dot D w' x + dot D (minus w w') m)) <= ease.
Proof. apply KktRule.close_on_the_ball. Qed.

(** * Certificates: what a checker accepts is true *)

Theorem accepted_interval_holds_the_optimum parts scale low high :
  Checker.check_optimum parts scale low high = Checker.Accepted ->
  optima_between (map fst parts) scale low high.
Proof. apply Soundness.check_optimum_sound. Qed.

(** The same for RBF and the logistic loss, at any precision. *)
Theorem enclosed_interval_holds_the_optimum bits parts scale low high :
  @IntervalChecker.check_enclosed bits parts scale low high = Checker.Accepted ->
  optima_between (map IntervalChecker.problem_of parts) scale low high.
Proof. apply IntervalChecker.check_enclosed_sound. Qed.

(** For the lecture's problems, that interval holds the optimum of (24)-(26), or of (8)-(9). *)
Section Chain.
Variables (n : nat) (y : qvector) (C low high : Q) (rows : nat -> nat) (s : space).
Variables (D : nat) (phi : matrix).
Let stated kind := {| shape := lecture_form kind n y C; row := rows; data := s |}.
Let is_certified kind :=
  is_plain s /\ features_of (stated kind) D phi /\ optima_between (stated kind :: nil) 1 low high.

Theorem certified_optimum_is_the_soft_margins w b xi :
  let P := soft_primal n D phi (real_vector y) (Q2R C) in
  is_certified Hinge -> 0 <= Q2R C -> optimal P (w, b, xi) ->
  Q2R low <= objective (P (w, b, xi)) <= Q2R high.
Proof.
  intros P (? & ? & ?) ? ?. eapply Lecture.one_optimum; eauto. now apply Lecture.soft_optimum.
Qed.

Theorem certified_optimum_is_the_hard_margins w b :
  let P := hard_primal n D phi (real_vector y) in
  is_certified Hard -> optimal P (w, b) -> Q2R low <= objective (P (w, b)) <= Q2R high.
Proof.
  intros P (? & ? & ?) ?. eapply Lecture.one_optimum; eauto. now apply Lecture.hard_optimum.
Qed.

End Chain.

Theorem accepted_overlap_has_no_solution p witness :
  Checker.check_overlap p witness = Checker.Accepted -> has_no_solution p.
Proof. apply Soundness.check_overlap_sound. Qed.

Theorem accepted_pass_is_nearly_optimal bits A table witness reach :
  @VerdictChecker.check_pass bits A table witness reach = Checker.Accepted ->
  in_feature_space A (fun D psi => passes A D psi /\ is_nearly_optimal A D psi (Q2R reach)).
Proof. apply VerdictSoundness.check_pass_sound. Qed.

Theorem accepted_fail_has_no_multipliers bits A table witness :
  @VerdictChecker.check_fail bits A table witness = Checker.Accepted ->
  in_feature_space A (fun D psi => ~ passes A D psi).
Proof. apply VerdictSoundness.check_fail_sound. Qed.

Theorem accepted_coefficients_are_infeasible p reported below above imbalanced :
  VerdictChecker.check_infeasible p reported below above imbalanced = Checker.Accepted ->
  is_infeasible (form_of p) (real_vector reported) (real_vector below) (real_vector above)
    (Q2R imbalanced).
Proof. apply VerdictSoundness.check_infeasible_sound. Qed.

(** * The float tier's bounds on rounding error, for up to 2^38 terms *)

Import FloatTier.

Theorem centring_is_one_rounding x origin :
  is_float x -> is_float origin -> off_by 1 (rnd (x - origin)) (x - origin).
Proof. apply Rounding.centring. Qed.

(** A sparse row times w, in any order. *)
Theorem dot_product_is_bounded n : INR n <= 2 ^ 38 ->
  bounds_the_dot_product n (centred_roundings n) (float_sum n) (float_sum n).
Proof. apply Rounding.plain_dot. Qed.

(** A dense row times w, in tiles of any width. *)
Theorem tiled_dot_product_is_bounded n width : INR n <= 2 ^ 38 -> (0 < width)%nat ->
  bounds_the_dot_product n (centred_roundings (tile_roundings n width))
    (tiled_sum width n) (float_sum n).
Proof. apply Rounding.tiled_dot. Qed.

(** Coefficients times a column, in blocks of rows. *)
Theorem blocked_dot_product_is_bounded n : let size := block_size n in INR n <= 2 ^ 38 ->
  bounds_the_dot_product n (block_roundings size) (tiled_sum size n) (tiled_sum size n).
Proof. apply Rounding.blocked_dot. Qed.

(** Row i of K(Z, C) times coefficients. [scale] and [shift] are gamma and coef0 as floats. *)
Theorem polynomial_kernel_is_bounded D gamma coef0 scale shift :
  INR D <= 2 ^ 38 -> 1 / 2 ^ 1000 <= gamma -> off_by 2 scale gamma -> off_by 1 shift coef0 ->
  forall n width degree (C Z : matrix) i c base value error,
  let k := (power_roundings degree D + tile_roundings n width)%nat in
  (0 < width)%nat -> INR n <= 2 ^ 40 -> INR k <= 2 ^ 40 -> are_enclosed n c ->
  (\all_(j < n) float_sum (S D) (base_terms D (C j) (Z i) scale shift) (base j)) ->
  tiled_sum width n (fun j => float_power (base j) degree * middle c j) value ->
  polynomial_error n D C (Z i) c degree gamma coef0 k <= error ->
  Rabs (value - dot n (polynomial_of_dot (linear_kernel D Z C) degree coef0 gamma i) (true_value c))
  <= radius_of error.
Proof. apply Rounding.polynomial_bound. Qed.
