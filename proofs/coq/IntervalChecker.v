(** The checker for RBF and the logistic loss, whose values are not rational, and its soundness.

    Every test that can be exact is that of Checker.v. Only the two objectives are intervals, and
    the witness of each part says between which rationals they lie. *)

Require Export Checker Intervals.
Require Import Gram GeneralForm Bounds Soundness.

Section Objectives.
Context {bits : precision}.
Local Open Scope interval_scope.

Definition ientropy (share : Q) :=
  if ((share =? 0) || (share =? 1))%Q then I.zero
  else - iq share * iln (iq share) - iq (1 - share) * iln (iq (1 - share)).

Definition ipayment (kind : loss) (c : Q) (r : I.type) :=
  match kind with
  | Hinge => iq c * ipositive_part (- r)
  | Squared => iq c * ipow (ipositive_part (- r)) 2
  | Hard => I.zero
  | Logistic => iq c * iln (iq 1 + iexp (- r))
  end.

Definition iconjugate (kind : loss) (c a : Q) :=
  match kind with
  | Squared => ipow (iq a) 2 / iq c / iq 4
  | Logistic => - iq c * ientropy (a / c)
  | _ => I.zero
  end.

Variables (p : problem) (z : witness).
Let F := shape p.
Let n := qterms F.

(** The kernel's products with a coefficient for each term, at each term. *)
Definition times_terms : qvector -> nat -> I.type :=
  let rows := count_rows p in
  let used := on_rows p rows (fun k => if (alpha z k =? 0) && (point z k =? 0) then 0 else 1)%Q in
  let times := products (data p) rows (fun r => negb (used r =? 0)%Q) in
  fun c => let values := times (on_rows p rows c) in fun k => values (row p k).

Definition idual (times : qvector -> nat -> I.type) :=
  let size := match data p with
    | Features _ _ _ => iq (dual_norm p (qgram p) z)
    | _ => let c := coefficients p z in let g := times c in \isum_(k < n) g k * iq (c k)
    end in
  iq (qdot n (alpha z) (qtarget F)) - \isum_(k < n) iconjugate (qkind F) (qcost F k) (alpha z k)
  - size / iq 2.

(** What stands for |w|^2 in the primal, and each term's surplus. *)
Definition ipoint (times : qvector -> nat -> I.type) : I.type * (nat -> I.type) :=
  match data p with
  | Features _ _ _ =>
      let r := qsurplus p (qgram p) z in (iq (primal_norm p (qgram p) z), fun k => iq (r k))
  | _ => let g := times (point z) in
      (\isum_(k < n) g k * iq (point z k),
       fun k => iq (qsign F k) * (g k + \isum_(g < qoffsets F) iq (shifts z g) * iq (qmember F g k))
                - iq (qtarget F k))
  end.

Definition is_above (times : qvector -> nat -> I.type) (high : Q) : bool :=
  let (size, r) := ipoint times in
  match qkind F with Hard => every n (fun k => is_nonneg (r k)) | _ => true end
  && is_nonneg (iq high - (size / iq 2 + \isum_(k < n) ipayment (qkind F) (qcost F k) (r k)
                           + iq (qdot (qoffsets F) (shifts z) (qtotal F)))).

Local Close Scope interval_scope.

Lemma has_payment c i r : has i r -> has (ipayment (qkind F) c i) (payment (form_of p) (Q2R c) r).
Proof.
  intros H. unfold ipayment, payment. cbn [kind form_of]. fold F.
  destruct (qkind F); (apply has_zero || enclose).
Qed.

Lemma has_entropy share : has (ientropy share) (entropy (Q2R share)).
Proof.
  unfold ientropy, entropy. destruct orb eqn:E.
  - replace (_ - _) with 0; [apply has_zero|].
    apply orb_prop in E as [E | E]; passed; rewrite E, ?Rminus_0_r, ln_1; ring.
  - replace (1 - Q2R share) with (Q2R (1 - share)) by now autorewrite with real. enclose.
Qed.

Lemma has_conjugate c a : has (iconjugate (qkind F) c a) (conjugate (form_of p) (Q2R c) (Q2R a)).
Proof.
  unfold iconjugate, conjugate. cbn [kind form_of]. fold F.
  destruct (qkind F); (apply has_zero || enclose). rewrite <- real_div. apply has_entropy.
Qed.

Lemma has_times_terms c k : has (times_terms c k) (\sum_(j < n) real_vector c j * gram_of p j k).
Proof.
  unfold gram_of, real_vector, n, F.
  rewrite <- (sum_on_rows p (count_rows p) c (fun r => kernel_of (data p) r (row p k))) by easy.
  apply has_products.
Qed.

Lemma has_dual :
  has (idual times_terms) (dual_value (form_of p) (dual_size p z) (real_vector (alpha z))).
Proof.
  rewrite dual_by_terms, <- sum_minus. unfold idual.
  apply has_sub; [apply has_sub | enclose].
  { pose proof (has_q (qdot n (alpha z) (qtarget F))) as H. now rewrite real_dot in H. }
  { apply has_sum. intros. apply has_conjugate. }
  pose proof (real_dual_norm p z) as Hexact. unfold has_rational_kernel in Hexact.
  destruct (data p) eqn:E; [rewrite <- Hexact by easy; enclose | ..].
  all: unfold dual_size; rewrite E, <- real_coefficients; unfold quadratic_form.
  all: apply has_sum; intros; apply has_mul; [apply has_times_terms | apply has_q].
Qed.

Lemma has_point : has (fst (ipoint times_terms)) (primal_size p z) /\
  forall k, has (snd (ipoint times_terms) k) (surplus_at p z k).
Proof.
  pose proof (real_primal_norm p z) as Hsize. pose proof (real_surplus p z) as Hsurplus.
  assert (Hrow : forall k,
    has (times_terms (point z) k) (\sum_(j < n) Q2R (point z j) * gram_of p k j)).
  { intros k. erewrite sum_ext; [apply has_times_terms|]. intros j _. cbv beta.
    unfold gram_of. now rewrite kernel_symmetric. }
  unfold ipoint, has_rational_kernel in *. destruct (data p) eqn:E; cbv zeta; cbn [fst snd].
  1: rewrite <- Hsize, <- Hsurplus by easy; split; intros; enclose.
  all: unfold primal_size, surplus_at; rewrite E; split.
  1,3,5,7: apply has_sum; intros; apply has_mul; [apply has_times_terms | apply has_q].
  all: intros k; apply has_sub, has_q; apply has_mul, has_add; [apply has_q | apply Hrow |].
  all: unfold offset_of; enclose.
Qed.

Lemma is_above_sound high : is_above times_terms high = true -> meets_margins p z /\
  primal_value (form_of p) (primal_size p z) (surplus_at p z) (real_vector (shifts z)) <= Q2R high.
Proof.
  unfold is_above. destruct has_point as [Hsize Hsurplus]. destruct ipoint as [size r].
  cbn [fst snd] in *. intros [Hmargins Hhigh]%andb_prop. split.
  - intros Hhard k Hk. cbn [kind form_of] in Hhard. fold F in Hhard. rewrite Hhard in Hmargins.
    exact (nonneg_sound _ _ (every_true _ _ Hmargins k Hk) (Hsurplus k)).
  - apply Rge_le, Rminus_ge, Rle_ge, (nonneg_sound _ _ Hhigh). rewrite primal_by_terms.
    apply has_sub, has_add; [apply has_q | enclose; now apply has_payment |].
    cbn [offsets total form_of]. rewrite <- real_dot. apply has_q.
Qed.

End Objectives.

Section Checker.
Context {bits : precision}.

Definition problem_of (part : problem * witness * (Q * Q)) : problem := fst (fst part).

Definition enclosed_outcome '(p, z, (low, high)) : outcome :=
  let times := times_terms p z in
  let q := lifted p z in
  let lifted_times := match data p with Indefinite _ _ => times_terms q z | _ => times end in
  outcome_for p z low high (is_nonneg (idual p z times - iq low)%I)
    (is_above q z lifted_times high).

Definition check_enclosed parts := verdict_of (map enclosed_outcome parts).

Lemma check_enclosed_sound parts scale low high :
  check_enclosed parts scale low high = Accepted ->
  optima_between (map problem_of parts) scale low high.
Proof.
  apply verdict_sound. clear. intros [[p z] [low high]]. unfold enclosed_outcome. cbv zeta.
  replace (match data p with Indefinite _ _ => _ | _ => times_terms p z end)
    with (times_terms (lifted p z) z) by (unfold lifted; now destruct (data p)).
  apply part_sound. intros Hlow Hhigh%is_above_sound. split; [|exact Hhigh].
  apply Rge_le, Rminus_ge, Rle_ge, (nonneg_sound _ _ Hlow), has_sub, has_q. apply has_dual.
Qed.

End Checker.
