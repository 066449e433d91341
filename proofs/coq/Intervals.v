(** The intervals of coq-interval, with one lemma for each operation, and kernel products. *)

From Interval Require Specific_bigint Specific_ops Float_full Xreal Basic Interval.
Require Import Checker Gram Bounds.

Module F := Specific_ops.SpecificFloat Specific_bigint.BigIntRadix2.
Module I := Float_full.FloatIntervalFull F.

(** The number of bits to which each end is rounded. Any is sound. *)
Class precision := bits : F.precision.

Definition has (i : I.type) (x : R) : Prop := Interval.contains (I.convert i) (Xreal.Xreal x).

Section Operations.
Context {p : precision}.

Definition iadd := I.add bits.
Definition isub := I.sub bits.
Definition imul := I.mul bits.
Definition idiv := I.div bits.
Definition iexp := I.exp bits.
Definition iln := I.ln bits.
Definition isquare := I.sqr bits.
Definition isqrt := I.sqrt bits.
Definition ineg := I.neg.
Definition iq (q : Q) := idiv (I.fromZ bits (Qnum q)) (I.fromZ bits (QDen q)).

Definition is_positive i := match I.sign_strict i with Xreal.Xgt => true | _ => false end.
Definition is_nonneg i := match I.sign_large i with Xreal.Xgt | Xreal.Xeq => true | _ => false end.

(** max(x, 0) *)
Definition ipositive_part i :=
  if is_nonneg i then i else I.meet (I.join (iq 0) i) (I.upper_extent (iq 0)).

Fixpoint isum (n : nat) (f : nat -> I.type) :=
  match n with O => I.zero | S m => iadd (isum m f) (f m) end.
Fixpoint ipow (i : I.type) (k : nat) := match k with O => iq 1 | S m => imul i (ipow i m) end.

(** Outside its domain an operation gives the interval that holds everything. *)
Lemma has_anything i x : Interval.contains (I.convert i) Xreal.Xnan -> has i x.
Proof. unfold has. now destruct (I.convert i). Qed.

Lemma has_unknown x : has I.nai x.
Proof. unfold has. now rewrite I.nai_correct. Qed.

Lemma has_zero : has I.zero 0.
Proof. unfold has. rewrite I.zero_correct. simpl. lra. Qed.

Lemma has_add a b x y : has a x -> has b y -> has (iadd a b) (x + y).
Proof. exact (I.add_correct bits a b _ _). Qed.

Lemma has_sub a b x y : has a x -> has b y -> has (isub a b) (x - y).
Proof. exact (I.sub_correct bits a b _ _). Qed.

Lemma has_mul a b x y : has a x -> has b y -> has (imul a b) (x * y).
Proof. exact (I.mul_correct bits a b _ _). Qed.

Lemma has_neg a x : has a x -> has (ineg a) (- x).
Proof. exact (I.neg_correct a _). Qed.

Lemma has_exp a x : has a x -> has (iexp a) (exp x).
Proof. exact (I.exp_correct bits a _). Qed.

Lemma has_square a x : has a x -> has (isquare a) (x * x).
Proof. exact (I.sqr_correct bits a _). Qed.

Lemma has_sqrt a x : has a x -> has (isqrt a) (sqrt x).
Proof. exact (I.sqrt_correct bits a _). Qed.

Lemma has_div a b x y : has a x -> has b y -> has (idiv a b) (x / y).
Proof.
  intros Ha Hb. pose proof (I.div_correct bits a b _ _ Ha Hb) as H. cbn [Xreal.Xbind2] in H.
  unfold Xreal.Xdiv' in H. destruct Xreal.is_zero; [now apply has_anything | exact H].
Qed.

Lemma has_ln a x : has a x -> has (iln a) (ln x).
Proof.
  intros Ha. pose proof (I.ln_correct bits a _ Ha) as H. cbn [Xreal.Xbind] in H.
  unfold Xreal.Xln' in H. destruct Xreal.is_positive; [exact H | now apply has_anything].
Qed.

Lemma has_q q : has (iq q) (Q2R q).
Proof. apply has_div; apply I.fromZ_correct. Qed.

Lemma has_integer z : has (iq (z # 1)) (IZR z).
Proof. rewrite <- real_integer. apply has_q. Qed.

Lemma has_sum n f g : (\all_(i < n) has (f i) (g i)) -> has (isum n f) (sum n g).
Proof. induction n; intros H; [apply has_zero | apply has_add; auto]. Qed.

Lemma has_pow a x k : has a x -> has (ipow a k) (x ^ k).
Proof. intros H. induction k; [apply has_integer | now apply has_mul]. Qed.

Lemma nonneg_sound i x : is_nonneg i = true -> has i x -> 0 <= x.
Proof.
  unfold is_nonneg. pose proof (I.sign_large_correct i) as H. intros E Hx.
  destruct I.sign_large; try discriminate; [injection (H _ Hx); lra | apply (H _ Hx)].
Qed.

Lemma positive_sound i x : is_positive i = true -> has i x -> 0 < x.
Proof.
  unfold is_positive. pose proof (I.sign_strict_correct i) as H. intros E Hx.
  destruct I.sign_strict; try discriminate. apply (H _ Hx).
Qed.

Lemma has_positive_part a x : has a x -> has (ipositive_part a) (Rmax x 0).
Proof.
  intros H. unfold ipositive_part. destruct is_nonneg eqn:E.
  - rewrite Rmax_left; [exact H | exact (nonneg_sound _ _ E H)].
  - apply I.meet_correct; [|apply (I.upper_extent_correct _ _ 0 (has_integer 0)), Rmax_r].
    apply I.join_correct. unfold Rmax. destruct Rle_dec; [left; apply has_integer | right; exact H].
Qed.

(** exp of a narrow interval. It sums one series, at the middle, where [iexp] sums two. *)
Definition iexp_narrow (i : I.type) :=
  let middle := I.midpoint i in
  let rest := isub i (I.singleton middle) in
  let one := I.fromZ_small 1 in
  if is_positive (isub one rest)
  then imul (I.T.exp_fast bits middle) (I.join (iadd one rest) (idiv one (isub one rest)))
  else iexp i.

Lemma has_exp_narrow a x : has a x -> has (iexp_narrow a) (exp x).
Proof.
  intros H. unfold iexp_narrow. set (middle := I.midpoint a).
  pose proof (has_sub _ _ _ _ H (I.singleton_correct middle)) as Hrest.
  pose proof (I.fromZ_small_correct 1 ltac:(easy)) as Hone.
  pose proof (has_sub _ _ _ _ Hone Hrest) as Hless.
  destruct is_positive eqn:E; [|now apply has_exp].
  apply (positive_sound _ _ E) in Hless as Hsmall. set (m := Xreal.proj_val _) in *.
  replace (exp x) with (exp m * exp (x - m)) by (rewrite <- exp_plus; f_equal; ring). apply has_mul.
  - pose proof (I.T.exp_fast_correct bits middle) as Hexp.
    change m with (Xreal.proj_val (F.toX middle)).
    destruct (F.toX middle); [now apply has_anything | exact Hexp].
  - apply (Interval.contains_connected _ (1 + (x - m)) (1 / (1 - (x - m))));
      [apply I.join_correct; left; now apply has_add | apply I.join_correct; right;
        now apply has_div |].
    split; [apply exp_ineq1_le|]. pose proof (exp_ineq1_le (- (x - m))) as Hbelow.
    rewrite <- (Rinv_inv (exp (x - m))), <- exp_Ropp. unfold Rdiv. rewrite Rmult_1_l.
    apply Rinv_le_contravar; lra.
Qed.

(** From one number to another, or upwards without end. *)
Definition ibetween (low high : Q) := I.join (iq low) (iq high).
Definition iabove (low : Q) := I.upper_extent (iq low).

Lemma has_between low high x : Q2R low <= x <= Q2R high -> has (ibetween low high) x.
Proof.
  apply Interval.contains_connected; apply I.join_correct; [left | right]; apply has_q.
Qed.

Lemma has_above low x : Q2R low <= x -> has (iabove low) x.
Proof. apply I.upper_extent_correct, has_q. Qed.

End Operations.

Global Opaque has iadd isub imul idiv iexp iln isquare isqrt ineg iq ipositive_part is_nonneg
  is_positive iexp_narrow ibetween iabove.

Declare Scope interval_scope.
Delimit Scope interval_scope with I.
Infix "+" := iadd : interval_scope.
Infix "-" := isub : interval_scope.
Infix "*" := imul : interval_scope.
Infix "/" := idiv : interval_scope.
Notation "- a" := (ineg a) : interval_scope.
Notation "\isum_ ( i < n ) f" := (isum n (fun i => f%I))
  (at level 41, f at level 41, i name, n at level 50).

(** Follow the two expressions inwards, one operation at a time. *)
Ltac enclose := repeat first
  [ assumption | apply has_integer | apply has_q | apply has_sub | apply has_add | apply has_div
  | apply has_mul | apply has_square | apply has_neg | apply has_exp | apply has_ln | apply has_sqrt
  | apply has_exp_narrow
  | apply has_pow | apply has_positive_part | apply has_sum; intros | rewrite stored_same ].

(** * The kernel times a vector *)

Section Products.
Context {p : precision}.
Variables (s : space) (rows : nat).
Local Open Scope interval_scope.

Definition enclosed (D : nat) (X : qmatrix) :=
  stored rows (fun i => stored D (fun l => iq (X i l))).

Definition entry : nat -> nat -> I.type :=
  match s with
  | Features D X _ =>
      let X := enclosed D X in fun i j => let (x, z) := (X i, X j) in \isum_(l < D) x l * z l
  | Polynomial D X degree coef0 gamma added =>
      let '(X, coef0, gamma, added) := (enclosed D X, iq coef0, iq gamma, iq added) in
      fun i j => let (x, z) := (X i, X j) in
        ipow ((\isum_(l < D) x l * z l) * gamma + coef0) degree + added
  | Gaussian D X gamma added =>
      let '(X, gamma, added) := (enclosed D X, iq gamma, iq added) in
      fun i j => let (x, z) := (X i, X j) in
        iexp_narrow (- (\isum_(l < D) isquare (x l - z l)) * gamma) + added
  | Table _ K | Indefinite _ K => fun i j => iq (mirrored K i j)
  end.

(** For coefficients c, the sum over r of c r * K(r, i) at each row i. Each entry of the kernel is
    worked out once, and only in the rows and columns that are [used]: c should be 0 elsewhere. *)
Definition products (used : nat -> bool) : qvector -> nat -> I.type :=
  let weighted c (column : nat -> nat -> I.type) :=
    let c := stored rows (fun r => if (c r =? 0)%Q then None else Some (iq (c r))) in
    fun i => \isum_(r < rows) (match c r with Some c => c * column r i | None => I.zero end) in
  match s with
  | Features D X _ =>
      let X := enclosed D X in
      fun c => let w := stored D (weighted c X) in
               stored rows (fun i => let x := X i in \isum_(l < D) w l * x l)
  | _ =>
      let (K, used) := (entry, stored rows used) in
      let triangle := stored rows (fun i => stored (S i) (fun j =>
        if used i || used j then K i j else I.nai)) in
      fun c => stored rows
        (weighted c (fun r i => if (i <=? r)%nat then triangle r i else triangle i r))
  end.

Local Close Scope interval_scope.

Lemma has_entry i j : has (entry i j) (kernel_of s i j).
Proof.
  unfold entry, kernel_of, enclosed. destruct s; cbv beta iota zeta;
    unfold polynomial_of_dot, linear_kernel, rbf_of_distance, squared_distances, dot, minus;
    enclose.
Qed.

Lemma kernel_symmetric i j : kernel_of s i j = kernel_of s j i.
Proof.
  assert (Hdots : forall D X, linear_kernel D X X i j = linear_kernel D X X j i)
    by (intros; apply dot_comm).
  destruct s; simpl; unfold polynomial_of_dot, rbf_of_distance, squared_distances;
    try now rewrite Hdots.
  1: do 4 f_equal; unfold dot, minus; termwise l Hl; ring.
  all: unfold real_matrix, real_vector; now rewrite mirrored_symmetric.
Qed.

Lemma has_weighted (c : Q) a x : has a x ->
  has (match (if (c =? 0)%Q then None else Some (iq c)) with Some c => imul c a | _ => I.zero end)
    (Q2R c * x).
Proof.
  intros H. destruct Qeq_bool eqn:E; [passed; rewrite E, Rmult_0_l; apply has_zero | enclose].
Qed.

Lemma has_products used c i : has (products used c i) (\sum_(r < rows) Q2R (c r) * kernel_of s r i).
Proof.
  pose proof has_entry as Hentry. pose proof kernel_symmetric as Hsymmetric. unfold products.
  destruct s as [D X ? | | | |]; cbv beta iota zeta.
  { replace (sum _ _)
      with (dot D (combination rows (real_vector c) (real_matrix X)) (real_matrix X i))
      by (symmetry; apply kernel_expansion).
    unfold dot, combination, enclosed. enclose. apply has_weighted. enclose. }
  all: enclose; apply has_weighted; rewrite ?stored_same.
  all: destruct Nat.leb; [|rewrite Hsymmetric]; (destruct orb; [apply Hentry | apply has_unknown]).
Qed.

End Products.
