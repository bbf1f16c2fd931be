variable {a b c d s : 𝔽} {first last i j k : Int} {f g : Int → 𝔽}

-- Equations. An identity is shown by taking multiples of known equations from its gap.
theorem of_gap (h : a - b = 0) : a = b := AddCommGroup.sub_eq_zero_iff.mp h
theorem scaled (h : b ≠ 0) (next : a * b = 0) : a = 0 := (Field.of_mul_eq_zero next).resolve_right h
theorem less (c : 𝔽) (h : a = b) (next : s - c * (a - b) = 0) : s = 0 := by
  subst h; exact .trans (by ring) next
theorem by_identity (h : c = d) (same : a - b = c - d) : a = b := of_gap (same.trans (h ▸ by ring))
theorem quotient_times (h : b ≠ 0) : a / b * b = a := Field.div_mul_cancel h
theorem as_product : a / b = a * (1 / b) := by rw [Field.mul_div, Semiring.mul_one]
theorem zero_of_power {k : Nat} (h : a = b) (same : s ^ k = (a - b) * c) : s = 0 :=
  Field.of_pow_eq_zero s k (same.trans (h ▸ by ring))
theorem cast_add : ((i + j : Int) : 𝔽) = i + j := Ring.intCast_add i j
theorem cast_sub : ((i - j : Int) : 𝔽) = i - j := Ring.intCast_sub i j
theorem cast_mul : ((i * j : Int) : 𝔽) = i * j := Ring.intCast_mul i j
theorem cast_neg : ((-i : Int) : 𝔽) = -(i : 𝔽) := Ring.intCast_neg i
theorem cast_pow {k : Nat} : ((i ^ k : Int) : 𝔽) = (i : 𝔽) ^ k := Ring.intCast_pow i k
theorem cast_num (k : Nat) : ((OfNat.ofNat k : Int) : 𝔽) = OfNat.ofNat k := Ring.intCast_ofNat k
theorem whole_power (k : Nat) (h : i = k) : a ^ i = a ^ k := h ▸ Field.zpow_natCast a k

-- Signs.
theorem gap_nonneg : 0 ≤ b - a ↔ a ≤ b := OrderedAdd.sub_nonneg_iff
theorem gap_nonzero : a - b ≠ 0 ↔ a ≠ b := not_congr AddCommGroup.sub_eq_zero_iff
theorem gap_positive : 0 ≤ b - a ∧ b - a ≠ 0 ↔ a < b := by
  rw [gap_nonneg, gap_nonzero, ne_comm, Std.lt_iff_le_and_not_ge]
  exact and_congr_right fun h => not_congr ⟨fun e => e ▸ Std.le_refl _, Std.le_antisymm h⟩
theorem is_positive (h : 0 ≤ a) (n : a ≠ 0) : 0 < a :=
  Std.lt_iff_le_and_not_ge.mpr ⟨h, fun h' => n (Std.le_antisymm h' h)⟩
theorem same_nonneg (same : a = b) (h : 0 ≤ b) : 0 ≤ a := same ▸ h
theorem same_nonzero (same : a = b) (h : b ≠ 0) : a ≠ 0 := same ▸ h
theorem num_nonneg (k : Nat) : 0 ≤ (OfNat.ofNat k : 𝔽) := OrderedRing.ofNat_nonneg k
theorem cast_nonneg (h : 0 ≤ i) : 0 ≤ (i : 𝔽) := OrderedRing.nonneg_intCast_of_nonneg i h
theorem cast_nonzero (h : i ≠ 0) : (i : 𝔽) ≠ 0 := (Int.lt_or_gt_of_ne h).elim
  (fun h => Preorder.ne_of_lt (OrderedRing.neg_intCast_of_neg i h))
  fun h => Preorder.ne_of_gt (OrderedRing.pos_intCast_of_pos i h)
theorem num_nonzero (k : Nat) (h : (k : Int) ≠ 0) : (OfNat.ofNat k : 𝔽) ≠ 0 :=
  same_nonzero (cast_num k).symm (cast_nonzero h)
theorem one_nonneg : 0 ≤ (1 : 𝔽) := num_nonneg _
theorem one_nonzero : (1 : 𝔽) ≠ 0 := num_nonzero _ nofun
theorem add_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a + b :=
  Std.le_trans ha (gap_nonneg.mp (same_nonneg (by ring) hb))
theorem mul_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg ha hb
theorem div_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a / b :=
  same_nonneg (Field.div_eq_mul_inv a b) (mul_nonneg ha (Field.IsOrdered.inv_nonneg_iff.mpr hb))
theorem square_nonneg : 0 ≤ a ^ 2 := OrderedRing.sq_nonneg
theorem pow_nonneg {k : Nat} (h : 0 ≤ a) : 0 ≤ a ^ k :=
  k.rec (same_nonneg (Semiring.pow_zero a) one_nonneg)
    fun k ih => same_nonneg (Semiring.pow_succ a k) (mul_nonneg ih h)
theorem mul_nonzero (ha : a ≠ 0) (hb : b ≠ 0) : a * b ≠ 0 := fun h => ha (scaled hb h)
theorem neg_nonzero (h : a ≠ 0) : -a ≠ 0 := fun e => h (by_identity e.symm (by ring))
theorem pow_nonzero {k : Nat} (h : a ≠ 0) : a ^ k ≠ 0 := fun e => h (Field.of_pow_eq_zero a k e)
theorem factor_nonzero (h : s ≠ 0) (same : s = a * b) : a ≠ 0 :=
  fun e => h (by rw [same, e]; ring)
theorem div_nonzero (ha : a ≠ 0) (hb : b ≠ 0) : a / b ≠ 0 :=
  factor_nonzero ha (quotient_times hb).symm
theorem both_signs (h : 0 ≤ a) (h' : 0 ≤ -a) : a = 0 :=
  Std.le_antisymm (OrderedAdd.neg_nonneg_iff.mp h') h
theorem parts_zero (ha : 0 ≤ a) (hb : 0 ≤ b) (h : a + b = 0) : a = 0 ∧ b = 0 :=
  ⟨both_signs ha (same_nonneg (by_identity h.symm (by ring)) hb),
    both_signs hb (same_nonneg (by_identity h.symm (by ring)) ha)⟩
theorem add_nonzero (ha : 0 ≤ a) (hb : 0 ≤ b) (h : a ≠ 0 ∨ b ≠ 0) : a + b ≠ 0 :=
  fun e => h.elim (· (parts_zero ha hb e).1) (· (parts_zero ha hb e).2)
theorem of_squares (ha : 0 ≤ a) (hb : 0 ≤ b) (h : a ^ 2 = b ^ 2) : a = b :=
  (Field.of_mul_eq_zero (a := a - b) (b := a + b) (by_identity h (by ring))).elim of_gap
    fun e => (parts_zero ha hb e).1.trans (parts_zero ha hb e).2.symm
theorem by_squares (ha : 0 ≤ a) (h : 0 ≤ a ^ 2 - b ^ 2) : 0 ≤ a - b := by
  refine gap_nonneg.mpr ((Std.le_total (a := b) (b := a)).elim id fun le => ?_)
  have hb := Std.le_trans ha le
  have := mul_nonneg (gap_nonneg.mpr le) (add_nonneg ha hb)
  exact of_squares ha hb (of_gap (both_signs h (same_nonneg (by ring) this))) ▸ Std.le_refl _
theorem discriminant (ha : 0 ≤ a) (h : ∀ t, 0 ≤ a * t ^ 2 + 2 * b * t + c) : 0 ≤ a * c - b ^ 2 := by
  by_cases flat : a = 0
  · have : b = 0 := Classical.byContradiction fun n => by
      have := h ((-c - 1) / (2 * b))
      rw [Semiring.mul_assoc, ← Semiring.mul_assoc 2, CommSemiring.mul_comm (2 * b),
        quotient_times (mul_nonzero (num_nonzero (nat_lit 2) nofun) n), flat] at this
      exact one_nonzero (𝔽 := 𝔽) (both_signs one_nonneg (same_nonneg (by ring) this))
    exact same_nonneg (by rw [flat, this]; ring) (Std.le_refl 0)
  · refine same_nonneg ?_ (mul_nonneg ha (h (-b / a)))
    exact of_gap (less (-(-b / a * a + b)) (quotient_times (a := -b) flat) (by ring))

-- Functions.
theorem abs_nonneg : 0 ≤ abs a := by
  unfold abs; split; assumption
  exact OrderedAdd.neg_nonneg_iff.mpr (Std.le_total.resolve_left ‹_›)
theorem abs_square : abs a ^ 2 = a ^ 2 := by unfold abs; split <;> ring
theorem sqrt_nonneg [Roots 𝔽] (h : 0 ≤ a) : 0 ≤ sqrt a := (Roots.is_root h).1
theorem sqrt_square [Roots 𝔽] (h : 0 ≤ a) : sqrt a ^ 2 = a := (Roots.is_root h).2
theorem root_nonzero (same : s ^ 2 = a) (h : a ≠ 0) : s ≠ 0 :=
  factor_nonzero (b := s) h (same.symm.trans (by ring))
theorem of_positive (h : 0 < a) : 0 ≤ a ∧ a ≠ 0 := ⟨Preorder.le_of_lt h, Preorder.ne_of_gt h⟩
theorem exp_log [Functions 𝔽] (h : 0 ≤ a) (n : a ≠ 0) : exp (log a) = a :=
  Functions.exp_log (is_positive h n)
theorem log_mul [Functions 𝔽] (ha : exp (log a) = a) (hb : exp (log b) = b) :
    log (a * b) = log a + log b := by
  rw [← Functions.log_exp (log a + log b), Functions.exp_add, ha, hb]
theorem log_one [Functions 𝔽] : log (1 : 𝔽) = 0 := by
  have one := exp_log (one_nonneg (𝔽 := 𝔽)) one_nonzero
  have := log_mul one one
  rw [Semiring.mul_one] at this; exact by_identity this.symm (by ring)
theorem exp_zero [Functions 𝔽] : exp (0 : 𝔽) = 1 :=
  log_one (𝔽 := 𝔽) ▸ exp_log one_nonneg one_nonzero
theorem of_logs [Functions 𝔽] (ha : exp (log a) = a) (hb : exp (log b) = b) (h : log a = log b) :
    a = b := by rw [← ha, h, hb]
theorem delta_one (h : i = j) : δ 𝔽 i j = 1 := if_pos h
theorem delta_zero (h : i ≠ j) : δ 𝔽 i j = 0 := if_neg h
theorem delta_same (h : i = j ↔ k = l) : δ 𝔽 i j = δ 𝔽 k l := by simp only [δ, h]
theorem delta_square : δ 𝔽 i j ^ 2 = δ 𝔽 i j := by unfold δ; split <;> ring

-- Sums and products.
theorem upwards {P : Int → Prop} (first : Int) (empty : ∀ n, n < first → P n)
    (more : ∀ n, first ≤ n → P (n - 1) → P n) (n : Int) : P n :=
  if h : n < first then empty n h else more n (by omega) (upwards first empty more (n - 1))
  termination_by (n + 1 - first).toNat
theorem sum_empty (h : last < first) : sum first last f = 0 := by
  rw [sum, show (last + 1 - first).toNat = 0 by omega]; rfl
theorem sum_last (h : first ≤ last) : sum first last f = sum first (last - 1) f + f last := by
  rw [sum, show (last + 1 - first).toNat = (last - 1 + 1 - first).toNat + 1 by omega,
    List.range_succ, List.foldl_append]
  exact congrArg (_ + f ·) (by omega)
theorem sum_congr (h : ∀ i, first ≤ i ∧ i ≤ last → f i = g i) (rest : sum first last g = s) :
    sum first last f = s := by
  subst rest; induction last using upwards first with
  | empty n e => rw [sum_empty e, sum_empty e]
  | more n e ih => rw [sum_last e, sum_last e, ih fun i r => h i (by omega), h n (by omega)]
theorem sum_cons (rest : sum first last g = s) :
    sum first last (fun i => c * f i + g i) = c * sum first last f + s := by
  subst rest; induction last using upwards first with
  | empty n e => simp only [sum_empty e]; ring
  | more n e ih => simp only [sum_last e, ih]; ring
theorem sum_nil : sum first last (fun _ => (0 : 𝔽)) = 0 := by
  induction last using upwards first with
  | empty n e => exact sum_empty e
  | more n e ih => rw [sum_last e, ih]; ring
theorem sum_add : sum first last (fun i => f i + g i) = sum first last f + sum first last g :=
  (sum_congr (fun _ _ => by ring) (sum_cons (c := 1) (f := f) (g := g) rfl)).trans (by ring)
theorem sum_scale : sum first last (fun i => c * f i) = c * sum first last f :=
  (sum_congr (fun _ _ => by ring) (sum_cons (c := c) (f := f) sum_nil)).trans (by ring)
theorem sum_one (h : first = last) : sum first last f = f first := by
  subst h; rw [sum_last (Int.le_refl _), sum_empty (by omega)]; ring
theorem sum_split (h : k = j + 1 ∧ first ≤ k ∧ j ≤ last) :
    sum first last f = sum first j f + sum k last f := by
  induction last using upwards k with
  | empty n e => rw [sum_empty e, show n = j by omega]; ring
  | more n e ih => rw [sum_last e, sum_last (show first ≤ n by omega), ih (by omega)]; ring
theorem sum_telescope (g : Int → 𝔽) (e : k = first - 1 ∧ k ≤ last)
    (h : ∀ i, first ≤ i ∧ i ≤ last → f i = g i - g (i - 1)) : sum first last f = g last - g k := by
  refine sum_congr h ?_; clear h; induction last using upwards first with
  | empty n e' => rw [sum_empty e', show n = k by omega]; ring
  | more n e' ih => rw [sum_last e', ih (by omega)]; ring
theorem sum_count (h : 0 ≤ n) : sum 1 n (fun _ => (1 : 𝔽)) = n := by
  induction n using upwards 1 with
  | empty n e => rw [sum_empty e, show n = 0 by omega, Ring.intCast_zero]
  | more n e ih => rw [sum_last e, ih (by omega), cast_sub, Ring.intCast_one]; ring
theorem sum_shift (k : Int) (h : i = first + k ∧ j = last + k) :
    sum first last f = sum i j fun t => f (t - k) := by
  obtain ⟨rfl, rfl⟩ := h; induction last using upwards first with
  | empty n e => rw [sum_empty e, sum_empty (by omega)]
  | more n e ih =>
    rw [sum_last e, sum_last (last := n + k) (by omega), ih, Int.add_sub_cancel,
      show n + k - 1 = n - 1 + k by omega]
theorem sum_pick (h : first ≤ k ∧ k ≤ last) : sum first last (fun i => δ 𝔽 i k * f i) = f k := by
  have away {a b} (e : k < a ∨ b < k) : sum a b (fun i => δ 𝔽 i k * f i) = 0 :=
    sum_congr (fun i r => by rw [delta_zero (by omega)]; ring) sum_nil
  rw [sum_split (j := k) ⟨rfl, by omega⟩, sum_last h.1, away (by omega), away (by omega),
    delta_one rfl]
  ring
theorem sum_swap {f : Int → Int → 𝔽} : sum first last (fun i => sum m n (f i))
    = sum m n fun j => sum first last fun i => f i j := by
  induction last using upwards first with
  | empty n e => simp only [sum_empty e, sum_nil]
  | more n e ih => simp only [sum_last e, ih, sum_add]
theorem sum_triangle {f : Int → Int → 𝔽} : sum 1 n (fun i => sum 1 i (f i))
    = sum 1 n (fun i => sum 1 n (f i)) - sum 1 n fun j => sum 1 (j - 1) fun i => f i j := by
  induction n using upwards 1 with
  | empty n e => simp only [sum_empty e]; ring
  | more n e ih => simp only [sum_last e, ih, sum_add]; ring
theorem sum_nonneg (h : ∀ i, first ≤ i ∧ i ≤ last → 0 ≤ f i) : 0 ≤ sum first last f := by
  induction last using upwards first with
  | empty n e => exact same_nonneg (sum_empty e) (Std.le_refl 0)
  | more n e ih =>
    exact same_nonneg (sum_last e) (add_nonneg (ih fun i r => h i (by omega)) (h n (by omega)))
theorem terms_zero (h : ∀ i, first ≤ i ∧ i ≤ last → 0 ≤ f i) (zero : sum first last f = 0) (k)
    (r : first ≤ k ∧ k ≤ last) : f k = 0 := by
  have part {a b} (e : first ≤ a ∧ b ≤ last) := @sum_nonneg _ _ a b f fun i _ => h i (by omega)
  rw [sum_split (j := k) ⟨rfl, by omega⟩] at zero
  have := (parts_zero (part (by omega)) (part (by omega)) zero).1
  exact (parts_zero (part (by omega)) (h k r) ((sum_last r.1).symm.trans this)).2
theorem sum_nonzero (e : first ≤ last) (h : ∀ i, first ≤ i ∧ i ≤ last → 0 ≤ f i)
    (n : ∀ i, first ≤ i ∧ i ≤ last → f i ≠ 0) : sum first last f ≠ 0 :=
  fun zero => n first ⟨Int.le_refl _, e⟩ (terms_zero h zero first ⟨Int.le_refl _, e⟩)
theorem product_empty (h : last < first) : product first last f = 1 := by
  rw [product, show (last + 1 - first).toNat = 0 by omega]; rfl
theorem product_last (h : k = last - 1 ∧ first ≤ last) :
    product first last f = product first k f * f last := by
  rw [product, show (last + 1 - first).toNat = (k + 1 - first).toNat + 1 by omega,
    List.range_succ, List.foldl_append]
  exact congrArg (_ * f ·) (by omega)
theorem product_by_logs [Functions 𝔽] (h : ∀ i, first ≤ i ∧ i ≤ last → exp (log (f i)) = f i) :
    product first last f = exp (sum first last fun i => log (f i)) := by
  induction last using upwards first with
  | empty n e => rw [product_empty e, sum_empty e, exp_zero]
  | more n e ih =>
    rw [product_last ⟨rfl, e⟩, sum_last e, Functions.exp_add, ih fun i r => h i (by omega),
      h n (by omega)]

-- Derivatives.
theorem abs_mul : abs (a * b) = abs a * abs b := of_squares abs_nonneg
  (mul_nonneg abs_nonneg abs_nonneg) (by simp only [CommSemiring.mul_pow, abs_square])
theorem add_bounded (ha : abs a ≤ c) (hb : abs b ≤ d) : abs (a + b) ≤ c + d := by
  refine Std.le_trans (gap_nonneg.mp (by_squares (add_nonneg abs_nonneg abs_nonneg) ?_))
    (OrderedAdd.add_le_add ha hb)
  have := by_squares (abs_nonneg (a := a * b)) (same_nonneg (by rw [abs_square]; ring) (Std.le_refl 0)
    : 0 ≤ abs (a * b) ^ 2 - (a * b) ^ 2)
  rw [abs_square]; rw [abs_mul] at this
  exact same_nonneg (of_gap <| less 1 (abs_square (a := a)) <| less 1 (abs_square (a := b)) <| by ring)
    (add_nonneg this this)
theorem mul_bounded (ha : abs a ≤ c) (hb : abs b ≤ d) : abs (a * b) ≤ c * d := abs_mul (a := a) ▸
  Std.le_trans (OrderedRing.mul_le_mul_of_nonneg_left hb abs_nonneg)
    (OrderedRing.mul_le_mul_of_nonneg_right ha (Std.le_trans abs_nonneg hb))
theorem slope_nil : HasSlope (fun _ => 0) a 0 :=
  ⟨1, abs 0, OrderedRing.zero_lt_one, fun _ _ => ⟨0, Std.le_refl _, by simp only; ring⟩⟩
theorem slope_cons {g : 𝔽 → 𝔽} (h : HasSlope g a d) :
    HasSlope (fun t => c + t * g t) a (g a + a * d) := by
  obtain ⟨near, bound, positive, h⟩ := h
  refine ⟨near, abs d + (abs a + near) * bound, positive, fun t small => ?_⟩
  obtain ⟨r, bounded, e⟩ := h t small
  refine ⟨d + (a + t) * r, ?_, by simp only [e]; ring⟩
  exact add_bounded (Std.le_refl _) (mul_bounded (add_bounded (Std.le_refl _) small) bounded)
theorem below_both (ha : 0 < a) (hb : 0 < b) : ∃ t, 0 < t ∧ t ≤ a ∧ t ≤ b :=
  Std.le_total.elim (⟨a, ha, Std.le_refl _, ·⟩) (⟨b, hb, ·, Std.le_refl _⟩)
theorem small_enough (c : 𝔽) (ha : 0 < a) (hb : 0 < b) : ∃ t, 0 < t ∧ t ≤ a ∧ t * (abs c + 1) ≤ b := by
  have room := add_nonneg (abs_nonneg (a := c)) one_nonneg
  have room' := add_nonzero (abs_nonneg (a := c)) one_nonneg (.inr one_nonzero)
  obtain ⟨t, p, le, small⟩ := below_both ha <|
    is_positive (div_nonneg (of_positive hb).1 room) (div_nonzero (of_positive hb).2 room')
  exact ⟨t, p, le, quotient_times (a := b) room' ▸ OrderedRing.mul_le_mul_of_nonneg_right small room⟩
theorem slope_unique {f : 𝔽 → 𝔽} (hc : HasSlope f a c) (hd : HasSlope f a d) : c = d := by
  obtain ⟨near, bound, p, hc⟩ := hc; obtain ⟨near', bound', p', hd⟩ := hd
  refine of_gap (Classical.byContradiction fun differ => ?_)
  have gap := is_positive abs_nonneg (root_nonzero abs_square (pow_nonzero differ))
  let all := bound' + abs (-1) * bound
  obtain ⟨u, pu, u1, u2⟩ := below_both p p'
  obtain ⟨t, pt, tu, lower⟩ := small_enough all pu gap
  have size : abs t ≤ t := by rw [abs, if_pos (of_positive pt).1]; exact Std.le_refl _
  obtain ⟨r, br, e⟩ := hc t (Std.le_trans size (Std.le_trans tu u1))
  obtain ⟨r', br', e'⟩ := hd t (Std.le_trans size (Std.le_trans tu u2))
  have bounded : abs (r' + -1 * r) ≤ all := add_bounded br' (mul_bounded (Std.le_refl _) br)
  have same : c - d = t * (r' + -1 * r) :=
    of_gap <| scaled (of_positive pt).2 <| less 1 (e.symm.trans e') <| by ring
  have upper := same ▸ mul_bounded size bounded
  rw [abs, if_pos (Std.le_trans abs_nonneg bounded)] at lower
  exact (of_positive pt).2 <| both_signs (of_positive pt).1 <|
    same_nonneg (by ring) (gap_nonneg.mpr (Std.le_trans lower upper))
theorem deriv_is {f : 𝔽 → 𝔽} (h : HasSlope f a d) : deriv f a = d :=
  slope_unique (Classical.epsilon_spec ⟨d, h⟩) h
theorem slope_congr {f g : 𝔽 → 𝔽} (same : ∀ t, f t = g t) (h : HasSlope g a d) : HasSlope f a d :=
  funext same ▸ h
theorem slope_add {f g : 𝔽 → 𝔽} (hf : HasSlope f a c) (hg : HasSlope g a d) :
    HasSlope (fun t => f t + g t) a (c + d) := by
  obtain ⟨near, bound, p, hf⟩ := hf; obtain ⟨near', bound', p', hg⟩ := hg
  obtain ⟨u, pu, u1, u2⟩ := below_both p p'
  refine ⟨u, bound + bound', pu, fun t small => ?_⟩
  obtain ⟨r, br, e⟩ := hf t (Std.le_trans small u1); obtain ⟨r', br', e'⟩ := hg t (Std.le_trans small u2)
  exact ⟨r + r', add_bounded br br', by simp only [e, e']; ring⟩
theorem slope_mul {f g : 𝔽 → 𝔽} (hf : HasSlope f a c) (hg : HasSlope g a d) :
    HasSlope (fun t => f t * g t) a (c * g a + f a * d) := by
  obtain ⟨near, bound, p, hf⟩ := hf; obtain ⟨near', bound', p', hg⟩ := hg
  obtain ⟨u, pu, u1, u2⟩ := below_both p p'
  refine ⟨u, abs (f a) * bound' + abs (g a) * bound + (abs c + u * bound) * (abs d + u * bound'), pu,
    fun t small => ?_⟩
  obtain ⟨r, br, e⟩ := hf t (Std.le_trans small u1); obtain ⟨r', br', e'⟩ := hg t (Std.le_trans small u2)
  have own {x : 𝔽} := Std.le_refl (abs x)
  exact ⟨_, add_bounded (add_bounded (mul_bounded own br') (mul_bounded own br)) (mul_bounded
    (add_bounded own (mul_bounded small br)) (add_bounded own (mul_bounded small br'))),
    by simp only [e, e']; ring⟩
theorem slope_chain {f g : 𝔽 → 𝔽} (hf : HasSlope f a c) (hg : HasSlope g (f a) d) :
    HasSlope (fun t => g (f t)) a (c * d) := by
  obtain ⟨near, bound, p, hf⟩ := hf; obtain ⟨near', bound', p', hg⟩ := hg
  let most := abs c + near * bound
  obtain ⟨u, pu, u1, u2⟩ := small_enough most p p'
  refine ⟨u, abs d * bound + most * most * bound', pu, fun t small => ?_⟩
  obtain ⟨r, br, e⟩ := hf t (Std.le_trans small u1)
  have rate : abs (c + t * r) ≤ most := add_bounded (Std.le_refl _) (mul_bounded (Std.le_trans small u1) br)
  rw [abs, if_pos (Std.le_trans abs_nonneg rate)] at u2
  obtain ⟨r', br', e'⟩ := hg (t * (c + t * r)) <| Std.le_trans (mul_bounded small rate) <|
    Std.le_trans (gap_nonneg.mp (same_nonneg (by ring) (of_positive pu).1)) u2
  refine ⟨_, add_bounded (mul_bounded (Std.le_refl _) br) (mul_bounded (mul_bounded rate rate) br'), ?_⟩
  simp only [show f (a + t) = f a + t * (c + t * r) from e.trans (by ring), e']; ring
theorem slope_sum {f : 𝔽 → Int → 𝔽} (h : ∀ i, first ≤ i ∧ i ≤ last → HasSlope (f · i) a (g i)) :
    HasSlope (fun t => sum first last (f t)) a (sum first last g) := by
  induction last using upwards first with
  | empty n e => simp only [sum_empty e]; exact slope_nil
  | more n e ih => simp only [sum_last e]; exact slope_add (ih fun i _ => h i (by omega)) (h n (by omega))
theorem slope_reciprocal (h : a ≠ 0) : HasSlope (1 / ·) a (-(1 / a) ^ 2) := by
  have one := quotient_times (a := 1) h
  generalize hv : 1 / a = v at one
  obtain ⟨u, pu, -, half⟩ := small_enough (2 * abs v) (OrderedRing.zero_lt_one) OrderedRing.zero_lt_one
  rw [abs, if_pos (mul_nonneg (num_nonneg _) abs_nonneg)] at half
  refine ⟨u, abs v * abs v * (2 * abs v), pu, fun t small => ?_⟩
  have part := mul_bounded small (Std.le_refl (abs v))
  have apart : a + t ≠ 0 := fun e => by
    rw [show t * v = -1 from of_gap (less v e (less (-1) one (by ring))), abs] at part; grind
  have one' := quotient_times (a := 1) apart
  generalize hw : 1 / (a + t) = w at one'
  have e : w = v + t * v * -w := of_gap (less v one' (less (-w) one (by ring)))
  have same : abs (-w) = abs w := of_squares abs_nonneg abs_nonneg (by simp only [abs_square]; ring)
  have upper := add_bounded (Std.le_refl (abs v)) (mul_bounded part (Std.le_of_eq same))
  rw [← e] at upper
  have spare := mul_nonneg (gap_nonneg.mpr half) (abs_nonneg (a := w))
  have spare' := mul_nonneg (of_positive pu).1 (abs_nonneg (a := w))
  refine ⟨v * v * w, mul_bounded (mul_bounded (Std.le_refl _) (Std.le_refl _)) (gap_nonneg.mp ?_), ?_⟩
  · exact same_nonneg (by ring) (add_nonneg (mul_nonneg (num_nonneg (nat_lit 2))
      (gap_nonneg.mpr upper)) (add_nonneg spare spare'))
  · simp only [hv, hw]; exact of_gap (less (1 - t * v) e (by ring))
theorem slope_sqrt [Roots 𝔽] (h : 0 < a) : HasSlope sqrt a (1 / (2 * sqrt a)) := by
  have ⟨sign, square⟩ := Roots.is_root (of_positive h).1
  have apart := root_nonzero square (of_positive h).2
  have half := quotient_times (a := (1 : 𝔽)) (mul_nonzero (num_nonzero (nat_lit 2) nofun) apart)
  have hv := div_nonneg one_nonneg (mul_nonneg (num_nonneg (nat_lit 2)) sign)
  generalize 1 / (2 * sqrt a) = v at half hv
  refine ⟨a, abs (-v) * (2 * v * (2 * v)), h, fun t small => ?_⟩
  have ⟨sign', square'⟩ := Roots.is_root (x := a + t) (by unfold abs at small; grind)
  have one := quotient_times (a := 1) (add_nonzero sign sign' (.inl apart))
  have hq := div_nonneg one_nonneg (add_nonneg sign sign')
  generalize 1 / (sqrt a + sqrt (a + t)) = q at one hq
  have bounded : abs q ≤ 2 * v := by
    rw [abs, if_pos hq]
    exact gap_nonneg.mp (same_nonneg (of_gap (less (-2 * v) one (less q half (by ring))))
      (mul_nonneg (add_nonneg hv hv) (mul_nonneg hq sign')))
  have e : sqrt (a + t) = sqrt a + t * q :=
    of_gap (less q square' (less (-q) square (less (sqrt a - sqrt (a + t)) one (by ring))))
  refine ⟨_, mul_bounded (Std.le_refl _) (mul_bounded bounded bounded), ?_⟩
  exact of_gap (less (1 - t * v * q) e (less (t * v) one (less (-t * q) half (by ring))))

-- Expectations.
theorem E_congr [Expectation Ω 𝔽] {X Y : Ω → 𝔽} (h : ∀ ω, X ω = Y ω) (rest : E Y = s) : E X = s :=
  funext h ▸ rest
theorem E_nil [Expectation Ω 𝔽] : E (fun _ : Ω => (0 : 𝔽)) = 0 := Expectation.constant 0
theorem E_cons [Expectation Ω 𝔽] {X Y : Ω → 𝔽} (rest : E Y = s) :
    E (fun ω => c * X ω + Y ω) = c * E X + s := rest ▸ Expectation.linear c X Y
theorem E_scale [Expectation Ω 𝔽] {X : Ω → 𝔽} : E (fun ω => c * X ω) = c * E X :=
  (E_congr (fun _ => by ring) (E_cons (c := c) (X := X) E_nil)).trans (by ring)
theorem E_sum [Expectation Ω 𝔽] {X : Ω → Int → 𝔽} :
    E (fun ω => sum first last (X ω)) = sum first last fun i => E fun ω => X ω i := by
  induction last using upwards first with
  | empty n e => simp only [sum_empty e, E_nil]
  | more n e ih =>
    simp only [sum_last e]
    exact (E_congr (fun _ => by ring) (E_cons (c := 1) (X := (X · n)) ih)).trans (by ring)
theorem outcomes (𝔽) [OrderedField 𝔽] [Expectation Ω 𝔽] : Nonempty Ω :=
  Classical.byContradiction fun none => one_nonzero (𝔽 := 𝔽) <|
    (Expectation.constant (Ω := Ω) 1).symm.trans (E_congr (fun ω => (none ⟨ω⟩).elim) E_nil)
theorem Cov_comm [Expectation Ω 𝔽] {X Y : Ω → 𝔽} : Cov X Y = Cov Y X := by
  simp only [Cov, CommSemiring.mul_comm (X _), CommSemiring.mul_comm (E X)]
theorem E_product [Expectation Ω 𝔽] {X Y : Ω → 𝔽} :
    E (fun ω => X ω * Y ω) = Cov X Y + E X * E Y := by unfold Cov; ring
