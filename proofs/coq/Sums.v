(** Vectors, sums and optimisation problems: the words in which the equations are written. *)

Require Export Reals Lra Lia.
#[export] Set Bullet Behavior "Strict Subproofs".
Open Scope R_scope.

(** A vector has an entry at every index, counted from 0. Each formula says how many it reads. *)
Definition vector := nat -> R.
Definition matrix := nat -> vector.

Fixpoint sum (n : nat) (f : vector) : R :=
  match n with O => 0 | S m => sum m f + f m end.

(** The least of the first n entries, for n at least 1. *)
Fixpoint minimum (n : nat) (f : vector) : R :=
  match n with O => f O | S m => Rmin (minimum m f) (f m) end.

(** As on paper, a sum reaches over a product and stops at a + or a -. *)
Notation "\sum_ ( i < n ) f" := (sum n (fun i => f))
  (at level 41, f at level 41, i name, n at level 50).
Notation "\min_ ( i < n ) f" := (minimum n (fun i => f))
  (at level 41, f at level 41, i name, n at level 50).
Notation "\all_ ( i < n ) P" := (forall i, (i < n)%nat -> P)
  (at level 200, i name, n at level 50, right associativity).

Definition dot (D : nat) (u v : vector) : R := \sum_(l < D) u l * v l.
Definition minus (u v : vector) : vector := fun l => u l - v l.
Definition norm (D : nat) (u : vector) : R := sqrt (dot D u u).
Definition delta (i k : nat) : R := if Nat.eq_dec i k then 1 else 0.

(** A problem evaluated at one point, as [refsvm.equations.Program] is. *)
Inductive sense := Minimise | Maximise.
Record program := { goal : sense; objective : R; feasible : Prop }.

(** * Sums *)

Lemma sum_ext n f g : (\all_(i < n) f i = g i) -> sum n f = sum n g.
Proof. induction n; simpl; intros H; [easy|]. rewrite IHn, H; auto. Qed.

Lemma sum_le n f g : (\all_(i < n) f i <= g i) -> sum n f <= sum n g.
Proof. induction n; simpl; intros H; [lra|]. apply Rplus_le_compat; auto. Qed.

Lemma sum_plus n f g : sum n f + sum n g = \sum_(i < n) (f i + g i).
Proof. induction n; simpl; lra. Qed.

Lemma sum_minus n f g : sum n f - sum n g = \sum_(i < n) (f i - g i).
Proof. induction n; simpl; lra. Qed.

Lemma sum_scale n c f : c * sum n f = \sum_(i < n) c * f i.
Proof. induction n; simpl; lra. Qed.

Lemma sum_times n c f : sum n f * c = \sum_(i < n) f i * c.
Proof. induction n; simpl; lra. Qed.

(** Join each side into one sum, and compare the two term by term. *)
Ltac termwise i Hi :=
  unfold Rdiv;
  repeat (rewrite sum_scale || rewrite sum_times || rewrite sum_plus || rewrite sum_minus);
  (apply sum_ext || apply sum_le); intros i Hi; cbv beta.

Lemma sum_zero n f : (\all_(i < n) f i = 0) -> sum n f = 0.
Proof. induction n; simpl; intros H; [easy|]. rewrite IHn, H; auto; ring. Qed.

Lemma sum_nonneg n f : (\all_(i < n) 0 <= f i) -> 0 <= sum n f.
Proof. intros H. rewrite <- (sum_zero n (fun _ => 0)) by easy. now apply sum_le. Qed.

Lemma sum_swap n m (f : matrix) :
  \sum_(i < n) \sum_(j < m) f i j = \sum_(j < m) \sum_(i < n) f i j.
Proof. induction n; simpl; [now rewrite sum_zero|]. now rewrite IHn, sum_plus. Qed.

Lemma sum_split a b f : sum (a + b) f = sum a f + \sum_(i < b) f (a + i)%nat.
Proof. induction b; [rewrite Nat.add_0_r | rewrite Nat.add_succ_r]; simpl; lra. Qed.

Lemma sum_delta n i f : (i < n)%nat -> \sum_(k < n) delta i k * f k = f i.
Proof.
  induction n; simpl; intros Hi; [lia|]. unfold delta at 2.
  destruct (Nat.eq_dec i n) as [->|Hne].
  - rewrite sum_zero; [ring|]. intros k Hk. unfold delta. destruct Nat.eq_dec; [lia|ring].
  - rewrite IHn by lia. ring.
Qed.

Lemma term_below_sum n f : (\all_(i < n) 0 <= f i) -> \all_(i < n) f i <= sum n f.
Proof.
  intros H i Hi. rewrite <- (sum_delta n i f Hi). apply sum_le. intros k Hk.
  specialize (H k Hk). unfold delta. destruct Nat.eq_dec; lra.
Qed.

Lemma zero_terms n f : (\all_(i < n) 0 <= f i) -> sum n f <= 0 -> \all_(i < n) f i = 0.
Proof. intros H Hsum i Hi. pose proof (term_below_sum n f H i Hi). specialize (H i Hi). lra. Qed.

(** * Dot products *)

Lemma dot_comm D u v : dot D u v = dot D v u.
Proof. apply sum_ext. intros. ring. Qed.

Lemma dot_ext D u u' v v' :
  (\all_(l < D) u l = u' l) -> (\all_(l < D) v l = v' l) -> dot D u v = dot D u' v'.
Proof. intros Hu Hv. apply sum_ext. intros l Hl. now rewrite Hu, Hv. Qed.

Lemma dot_nonneg D u : 0 <= dot D u u.
Proof. apply sum_nonneg. intros. nra. Qed.

Lemma dot_zero D u : dot D u u <= 0 -> \all_(l < D) u l = 0.
Proof.
  intros H l Hl. enough (u l * u l = 0) by nra.
  apply (zero_terms D (fun l => u l * u l)); auto. intros. nra.
Qed.

Lemma dot_minus D u v z : dot D (minus u v) z = dot D u z - dot D v z.
Proof. unfold dot, minus. termwise l Hl. ring. Qed.

Lemma square_minus D u v :
  dot D (minus u v) (minus u v) = dot D u u - 2 * dot D u v + dot D v v.
Proof. unfold dot, minus. termwise l Hl. ring. Qed.

(** The rows of X, added with the coefficients c. *)
Definition combination (n : nat) (c : vector) (X : matrix) : vector :=
  fun l => \sum_(i < n) c i * X i l.

Lemma dot_combination n D c X w :
  dot D w (combination n c X) = \sum_(i < n) c i * dot D w (X i).
Proof.
  unfold dot, combination. transitivity (\sum_(l < D) \sum_(i < n) c i * (w l * X i l)).
  - apply sum_ext. intros l _. termwise i Hi. ring.
  - rewrite sum_swap. apply sum_ext. intros i _. now rewrite sum_scale.
Qed.

(** A quadratic in t that is never negative has no two roots. *)
Lemma discriminant_sign a h c :
  0 <= a -> (forall t, 0 <= a * t * t + 2 * h * t + c) -> h * h <= a * c.
Proof.
  intros [Ha | <-] H.
  - specialize (H (- h / a)).
    replace (a * (- h / a) * (- h / a) + 2 * h * (- h / a)) with (- (h * h / a)) in H
      by (field; lra).
    replace (h * h) with (a * (h * h / a)) by (field; lra). nra.
  - destruct (Req_dec h 0) as [-> | Hh]; [lra|]. specialize (H (- (c + 1) / (2 * h))).
    replace (2 * h * (- (c + 1) / (2 * h))) with (- (c + 1)) in H by (field; lra). lra.
Qed.

Lemma cauchy_schwarz D u v : Rabs (dot D u v) <= norm D u * norm D v.
Proof.
  unfold norm. rewrite <- sqrt_mult, <- sqrt_Rsqr_abs by apply dot_nonneg.
  apply sqrt_le_1_alt, discriminant_sign; [apply dot_nonneg|]. intros t.
  eapply Rle_trans; [apply (dot_nonneg D (fun l => t * u l + v l))|].
  unfold dot. termwise l Hl. lra.
Qed.
