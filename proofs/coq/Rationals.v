(** Rational vectors that Coq can compute with, and their meaning as real ones. *)

Require Export QArith Qabs Qminmax Qreals List Bool FunctionalExtensionality Sums.
Open Scope R_scope.

Definition qvector := nat -> Q.
Definition qmatrix := nat -> qvector.
Definition real_vector (v : qvector) : vector := fun i => Q2R (v i).
Definition real_matrix (M : qmatrix) : matrix := fun i => real_vector (M i).

(** Addition that takes no greatest common divisor, which would be slow, and yet keeps a long sum
    short if its terms have the same denominator, or only a few. *)
Definition qadd (p q : Q) : Q :=
  if (Qden p =? Qden q)%positive then (Qnum p + Qnum q) # Qden p
  else let (times, rest) := Z.div_eucl (QDen p) (QDen q) in
       if (rest =? 0)%Z then (Qnum p + Qnum q * times) # Qden p else (p + q)%Q.

Fixpoint qsum (n : nat) (f : qvector) : Q :=
  match n with O => 0%Q | S m => qadd (qsum m f) (f m) end.
Notation "\qsum_ ( i < n ) f" := (qsum n (fun i => f%Q))
  (at level 41, f at level 41, i name, n at level 50).

Fixpoint qpow (x : Q) (p : nat) : Q := match p with O => 1%Q | S m => (x * qpow x m)%Q end.

(** The same function, with its first n values worked out once. *)
Definition stored {A} (n : nat) (f : nat -> A) : nat -> A :=
  let values := map f (seq 0 n) in
  fun i => match nth_error values i with Some value => value | None => f i end.

Definition every (n : nat) (test : nat -> bool) : bool := forallb test (seq 0 n).

Infix "<=?" := Qle_bool (at level 70) : Q_scope.
Infix "=?" := Qeq_bool (at level 70) : Q_scope.
Notation "p <? q" := (negb (Qle_bool q p)) (at level 70) : Q_scope.

Lemma stored_same {A} n (f : nat -> A) : stored n f = f.
Proof.
  extensionality i. unfold stored. rewrite nth_error_map.
  destruct (nth_error (seq 0 n) i) as [k|] eqn:E; [simpl | easy].
  assert (Hi : (i < length (seq 0 n))%nat) by (apply nth_error_Some; congruence).
  rewrite seq_length in Hi. apply (nth_error_nth _ _ O) in E. rewrite seq_nth in E; now subst.
Qed.

Lemma every_true n test : every n test = true -> \all_(i < n) test i = true.
Proof. intros H i Hi. apply (proj1 (forallb_forall _ _) H), in_seq. lia. Qed.

(** * [Q2R] respects each operation *)

Lemma real_le p q : (p <=? q)%Q = true -> Q2R p <= Q2R q.
Proof. intros. now apply Qle_Rle, Qle_bool_iff. Qed.

Lemma real_eq p q : (p =? q)%Q = true -> Q2R p = Q2R q.
Proof. intros. now apply Qeq_eqR, Qeq_bool_iff. Qed.

Lemma real_lt p q : (p <? q)%Q = true -> Q2R p < Q2R q.
Proof. intros H. apply Qlt_Rlt, Qnot_le_lt. rewrite <- Qle_bool_iff. now destruct Qle_bool. Qed.

Lemma real_integer z : Q2R (z # 1) = IZR z.
Proof. unfold Q2R. simpl. field. Qed.

Lemma real_div p q : Q2R (p / q) = Q2R p / Q2R q.
Proof.
  destruct (Qeq_dec q 0) as [E|]; [|now apply Q2R_div].
  rewrite (Qeq_eqR (p / q) 0), (Qeq_eqR q 0 E), real_integer by (rewrite E; apply Qmult_0_r).
  unfold Rdiv. rewrite Rinv_0. ring.
Qed.

Lemma real_max p q : Q2R (Qmax p q) = Rmax (Q2R p) (Q2R q).
Proof.
  destruct (Q.max_spec_le p q) as [[H%Qle_Rle E] | [H%Qle_Rle E]]; rewrite (Qeq_eqR _ _ E);
    [now rewrite Rmax_right | now rewrite Rmax_left].
Qed.

Lemma real_min p q : Q2R (Qmin p q) = Rmin (Q2R p) (Q2R q).
Proof.
  destruct (Q.min_spec_le p q) as [[H%Qle_Rle E] | [H%Qle_Rle E]]; rewrite (Qeq_eqR _ _ E);
    [now rewrite Rmin_left | now rewrite Rmin_right].
Qed.

Lemma real_abs p : Q2R (Qabs p) = Rabs (Q2R p).
Proof.
  apply Qabs_case; intros H%Qle_Rle; rewrite real_integer in H;
    [now rewrite Rabs_pos_eq | now rewrite Q2R_opp, Rabs_left1].
Qed.

Lemma real_pow x p : Q2R (qpow x p) = Q2R x ^ p.
Proof. induction p; simpl qpow; [apply real_integer | now rewrite Q2R_mult, IHp]. Qed.

Lemma real_add p q : Q2R (qadd p q) = Q2R p + Q2R q.
Proof.
  rewrite <- Q2R_plus. apply Qeq_eqR. destruct p as [a c], q as [b d]. unfold qadd.
  cbn [Qnum Qden]. destruct (Pos.eqb_spec c d) as [-> | _]; [unfold Qeq; simpl; lia|].
  pose proof (Z.div_eucl_eq (Z.pos c) (Z.pos d)) as H. destruct Z.div_eucl as [times rest].
  destruct (Z.eqb_spec rest 0) as [-> | _]; [|easy].
  unfold Qeq, Qplus. cbn [Qnum Qden]. rewrite Pos2Z.inj_mul, H by easy. ring.
Qed.

Lemma real_sum n f : Q2R (qsum n f) = \sum_(i < n) Q2R (f i).
Proof. induction n; simpl; [apply real_integer | now rewrite real_add, IHn]. Qed.

#[export] Hint Rewrite Q2R_plus Q2R_minus Q2R_mult Q2R_opp real_integer real_div real_max real_min
  real_abs real_pow real_sum : real.

(** Push [Q2R] inwards, through sums too, until both sides are one expression. *)
Ltac same_expression :=
  unfold real_matrix, real_vector; repeat (apply functional_extensionality; intro);
  repeat first [ progress autorewrite with real | reflexivity | apply sum_ext; intros | f_equal ].
