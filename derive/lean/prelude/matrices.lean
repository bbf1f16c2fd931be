variable {A A' : Mat 𝔽 m n} {S T : Mat 𝔽 n n}

-- Entries.
theorem entry_matrix {f : Int → Int → 𝔽} (h : 1 ≤ i ∧ i ≤ m ∧ 1 ≤ j ∧ j ≤ n) :
    entry (matrix m n f) i j = f i j := if_pos h
theorem entry_everywhere {f : Int → Int → 𝔽} (h : ¬ (1 ≤ i ∧ i ≤ m ∧ 1 ≤ j ∧ j ≤ n) → f i j = 0) :
    entry (matrix m n f) i j = f i j := ite_eq_left_iff.mpr fun out => (h out).symm
theorem of_entries (h : ∀ i, 1 ≤ i ∧ i ≤ m → ∀ j, 1 ≤ j ∧ j ≤ n → entry A i j = entry A' i j) :
    A = A' := by
  obtain ⟨f, hf⟩ := A; obtain ⟨g, hg⟩ := A'; congr; funext i j
  exact Decidable.byCases (fun r => h i ⟨r.1, r.2.1⟩ j r.2.2) fun r => (hf i j r).trans (hg i j r).symm
theorem each_nil {P : Int → Prop} (i) (r : 1 ≤ i ∧ i ≤ 0) : P i := by omega
theorem each_cons {P : Int → Prop} (k) (e : last = k + 1) (h : P last)
    (rest : ∀ i, 1 ≤ i ∧ i ≤ k → P i) (i) (r : 1 ≤ i ∧ i ≤ last) : P i :=
  if e : i = last then e ▸ h else rest i (by omega)
theorem entry_add : entry (A + A') i j = entry A i j + entry A' i j :=
  entry_everywhere fun h => by rw [A.outside i j h, A'.outside i j h]; ring
theorem entry_smul : entry (c • A) i j = c * entry A i j :=
  entry_everywhere fun h => by rw [A.outside i j h]; ring
theorem entry_sub : entry (A - A') i j = entry A i j - entry A' i j :=
  entry_add.trans (by rw [entry_smul]; ring)
theorem entry_zeros : entry (zeros 𝔽 m n) i j = 0 := entry_everywhere fun _ => rfl
theorem entry_transpose : entry Aᵀ i j = entry A j i :=
  entry_everywhere (f := fun i j => entry A j i) fun h => A.outside j i (by omega)
theorem entry_mul {B : Mat 𝔽 n l} : entry (A * B) i j = sum 1 n fun k => entry A i k * entry B k j :=
  entry_everywhere (f := fun i j => sum 1 n fun k => entry A i k * entry B k j) fun h =>
    sum_congr (g := fun _ => 0) (fun k _ => if r : 1 ≤ i ∧ i ≤ m
      then by rw [B.outside k j (by omega)]; ring else by rw [A.outside i k (by omega)]; ring) sum_nil

-- Algebra.
theorem Mat.assoc {B : Mat 𝔽 n l} {C : Mat 𝔽 l k} : A * B * C = A * (B * C) :=
  of_entries fun i _ j _ => by
    simp only [entry_mul, CommSemiring.mul_comm (sum ..), ← sum_scale]
    exact sum_swap.trans (sum_congr (fun _ _ => sum_congr (fun _ _ => by ring) rfl) rfl)
theorem Mat.mul_add {B B' : Mat 𝔽 n l} : A * (B + B') = A * B + A * B' :=
  of_entries fun _ _ _ _ => by simp only [entry_mul, entry_add, Semiring.left_distrib, sum_add]
theorem Mat.add_mul {B : Mat 𝔽 n l} : (A + A') * B = A * B + A' * B :=
  of_entries fun _ _ _ _ => by simp only [entry_mul, entry_add, Semiring.right_distrib, sum_add]
theorem Mat.smul_mul {B : Mat 𝔽 n l} : (c • A) * B = c • (A * B) :=
  of_entries fun _ _ _ _ => by simp only [entry_mul, entry_smul, Semiring.mul_assoc, sum_scale]
theorem Mat.mul_smul {B : Mat 𝔽 n l} : A * (c • B) = c • (A * B) := of_entries fun _ _ _ _ => by
  simp only [entry_mul, entry_smul, CommSemiring.mul_left_comm _ c, sum_scale]
theorem Mat.sub_eq : A - A' = A + (-1 : 𝔽) • A' := rfl
theorem Mat.zeros_mul {B : Mat 𝔽 n l} : zeros 𝔽 m n * B = zeros 𝔽 m l :=
  of_entries fun _ _ _ _ => by simp only [entry_mul, entry_zeros, Semiring.zero_mul, sum_nil]
theorem Mat.mul_zeros : A * zeros 𝔽 n l = zeros 𝔽 m l :=
  of_entries fun _ _ _ _ => by simp only [entry_mul, entry_zeros, Semiring.mul_zero, sum_nil]
theorem Mat.mul_I : A * I 𝔽 n = A := of_entries fun i _ j r => entry_mul.trans <|
  sum_congr (fun k _ => by rw [I, entry_matrix (by omega)]; ring) (sum_pick (f := entry A i) r)
theorem Mat.T_T : Aᵀᵀ = A := of_entries fun _ _ _ _ => by simp only [entry_transpose]
theorem Mat.T_add : (A + A')ᵀ = Aᵀ + A'ᵀ :=
  of_entries fun _ _ _ _ => by simp only [entry_transpose, entry_add]
theorem Mat.T_smul : (c • A)ᵀ = c • Aᵀ :=
  of_entries fun _ _ _ _ => by simp only [entry_transpose, entry_smul]
theorem Mat.T_zeros : (zeros 𝔽 m n)ᵀ = zeros 𝔽 n m :=
  of_entries fun _ _ _ _ => by simp only [entry_transpose, entry_zeros]
theorem Mat.T_mul {B : Mat 𝔽 n l} : (A * B)ᵀ = Bᵀ * Aᵀ := of_entries fun _ _ _ _ => by
  simp only [entry_transpose, entry_mul]; exact sum_congr (fun _ _ => CommSemiring.mul_comm ..) rfl
theorem Mat.T_I : (I 𝔽 n)ᵀ = I 𝔽 n := of_entries fun _ _ _ _ => by
  rw [entry_transpose, I, entry_matrix (by omega), entry_matrix (by omega), delta_same eq_comm]
theorem Mat.I_mul : I 𝔽 m * A = A := by rw [← T_T (A := _ * A), T_mul, T_I, mul_I, T_T]
/-- Close an identity of matrices: multiply out, and compare the factors of each product. -/
macro "multiply_out" : tactic => `(tactic| (
  refine of_entries fun _ _ _ _ => ?_
  try simp only [Mat.assoc, Mat.mul_add, Mat.add_mul, Mat.smul_mul, Mat.mul_smul, Mat.sub_eq,
    Mat.zeros_mul, Mat.mul_zeros, Mat.mul_I, Mat.I_mul, ↓Mat.T_T, ↓Mat.T_add, ↓Mat.T_smul, ↓Mat.T_zeros,
    ↓Mat.T_mul, ↓Mat.T_I, Mat.T_T, Mat.T_add, Mat.T_smul, entry_add, entry_smul, entry_zeros]
  all_goals ring))
theorem Mat.of_gap (h : A - A' = zeros 𝔽 m n) : A = A' := of_entries fun _ _ _ _ =>
  _root_.of_gap (entry_sub.symm.trans (h ▸ entry_zeros))
theorem Mat.less {B B' : Mat 𝔽 k l} (c : 𝔽) (U : Mat 𝔽 m k) (h : B = B') (V : Mat 𝔽 l n)
    (next : A + c • (U * (B' * V)) - c • (U * (B * V)) = zeros 𝔽 m n) : A = zeros 𝔽 m n := by
  subst h; rw [← next]
  exact of_entries fun _ _ _ _ => by simp only [entry_sub, entry_add]; ring
theorem Mat.drop (h : c = 0) (W : Mat 𝔽 m n) (next : A - c • W = zeros 𝔽 m n) : A = zeros 𝔽 m n := by
  subst h; rw [← next]
  exact of_entries fun _ _ _ _ => by simp only [entry_sub, entry_smul]; ring

-- Traces.
theorem tr_congr (h : S = T) (rest : tr T = s) : tr S = s := h ▸ rest
theorem tr_nil : tr (zeros 𝔽 n n) = 0 := sum_congr (fun _ _ => entry_zeros) sum_nil
theorem tr_cons (rest : tr T = s) : tr (c • S + T) = c * tr S + s :=
  sum_congr (fun _ _ => by rw [entry_add, entry_smul]) (sum_cons rest)
theorem tr_turn (U : Mat 𝔽 n m) (V : Mat 𝔽 m n) (h : S = U * V) : tr S = tr (V * U) := by
  simp only [h, tr, entry_mul]
  exact sum_swap.trans (sum_congr (fun _ _ => sum_congr (fun _ _ => CommSemiring.mul_comm ..) rfl) rfl)
theorem tr_flip : tr S = tr Sᵀ := sum_congr (fun _ _ => entry_transpose.symm) rfl
theorem tr_I (h : 0 ≤ n) : tr (I 𝔽 n) = n :=
  sum_congr (fun i _ => by rw [I, entry_matrix (by omega), delta_one rfl]) (sum_count h)
theorem as_number {S : Mat 𝔽 1 1} : S = tr S • I 𝔽 1 := of_entries fun i _ j _ => by
  obtain ⟨rfl, rfl⟩ : i = 1 ∧ j = 1 := by omega
  rw [entry_smul, I, entry_matrix (by omega), delta_one rfl, tr, sum_one rfl]; ring
theorem length_by_entries :
    tr (Aᵀ * A) = sum 1 n fun j => sum 1 m fun i => entry A i j ^ 2 := by
  simp only [tr, entry_mul, entry_transpose, Semiring.pow_two]
theorem length_nonneg : 0 ≤ tr (Aᵀ * A) :=
  same_nonneg length_by_entries (sum_nonneg fun _ _ => sum_nonneg fun _ _ => square_nonneg)
theorem length_zero (h : tr (Aᵀ * A) = 0) : A = zeros 𝔽 m n := of_entries fun i ri j rj =>
  .trans (Field.of_pow_eq_zero _ 2 <| terms_zero (fun _ _ => square_nonneg) (terms_zero
    (fun _ _ => sum_nonneg fun _ _ => square_nonneg) (length_by_entries.symm.trans h) j rj) i ri)
    entry_zeros.symm

-- Columns of the identity, and of ones.
theorem mul_unit (r : 1 ≤ j ∧ j ≤ n) : entry (A * unit 𝔽 n j) i 1 = entry A i j := entry_mul.trans <|
  sum_congr (fun k _ => by rw [unit, entry_matrix (by omega)]; ring) (sum_pick (f := entry A i) r)
theorem entry_picked (r : 1 ≤ i ∧ i ≤ m ∧ 1 ≤ j ∧ j ≤ n) :
    entry A i j = tr ((unit 𝔽 m i)ᵀ * A * unit 𝔽 n j) := by
  rw [tr, sum_one rfl, mul_unit r.2.2, ← entry_transpose (A := _ * A), Mat.T_mul, Mat.T_T,
    mul_unit ⟨r.1, r.2.1⟩, entry_transpose]
theorem sum_of_units : sum 1 n (fun i => tr (S * (unit 𝔽 n i * (unit 𝔽 n i)ᵀ))) = tr S :=
  sum_congr (fun i r => (tr_turn _ _ Mat.assoc.symm).trans <| tr_congr Mat.assoc.symm
    (entry_picked (by omega)).symm) rfl
theorem sum_of_unit {W : Mat 𝔽 1 n} :
    sum 1 n (fun i => tr (W * unit 𝔽 n i)) = tr (W * ones 𝔽 n 1) := by
  simp only [tr, sum_one rfl]; rw [entry_mul]
  exact sum_congr (fun i r => by rw [mul_unit r, ones, entry_matrix (by omega)]; ring) rfl
theorem ones_by_columns : ones 𝔽 m n = ones 𝔽 m 1 * (ones 𝔽 n 1)ᵀ := of_entries fun i _ j _ => by
  rw [entry_mul, sum_one rfl, entry_transpose, ones, ones, ones, entry_matrix (by omega),
    entry_matrix (by omega), entry_matrix (by omega)]
  ring
theorem of_traces (h : ∀ D : Mat 𝔽 m n, tr (Dᵀ * A) = tr (Dᵀ * A')) : A = A' := by
  have pick (A : Mat 𝔽 m n) {i j} (r : 1 ≤ i ∧ i ≤ m ∧ 1 ≤ j ∧ j ≤ n) :
      entry A i j = tr ((unit 𝔽 m i * (unit 𝔽 n j)ᵀ)ᵀ * A) := by
    rw [entry_picked r, tr_turn _ _ rfl, Mat.T_mul, Mat.T_T, Mat.assoc]
  exact of_entries fun i _ j _ => by rw [pick A (by omega), h, ← pick A' (by omega)]

-- Inverses.
theorem inverse_works (h : Invertible S) : S * inverse S = I 𝔽 n ∧ inverse S * S = I 𝔽 n :=
  Classical.epsilon_spec h
theorem inverse_is (right : S * T = I 𝔽 n) (left : T * S = I 𝔽 n) : inverse S = T := by
  rw [← Mat.mul_I (A := inverse S), ← right, ← Mat.assoc, (inverse_works ⟨T, right, left⟩).2, Mat.I_mul]
theorem inverse_symmetric (h : Invertible S) (same : Sᵀ = S) : (inverse S)ᵀ = inverse S := by
  have ⟨right, left⟩ := inverse_works h
  have right := congrArg transpose right; have left := congrArg transpose left
  rw [Mat.T_mul, Mat.T_I, same] at right left; exact (inverse_is left right).symm
theorem number_nonzero {S : Mat 𝔽 1 1} (h : Invertible S) : tr S ≠ 0 := by
  have := congrArg (entry · 1 1) (inverse_works h).1
  simp only [entry_mul, sum_one rfl, I, entry_matrix (i := 1) (j := 1) (m := 1) (n := 1) (by omega),
    delta_one rfl] at this
  rw [tr, sum_one rfl]; exact factor_nonzero one_nonzero this.symm
/-- Clear the columns of a projection one by one: each that is not zero takes 1 off its trace. -/
theorem projection_trace (k : Int) : ∀ S : Mat 𝔽 n n, S * S = S → (∀ i j, k < j → entry S i j = 0) →
    0 ≤ tr S ∧ (tr S = 0 → S = zeros 𝔽 n n) := by
  induction k using upwards 1 with
  | empty k e =>
    intro S _ clear
    have : S = zeros 𝔽 n n := of_entries fun i _ j _ => (clear i j (by omega)).trans entry_zeros.symm
    exact ⟨same_nonneg (tr_congr this tr_nil) (Std.le_refl 0), fun _ => this⟩
  | more k e ih =>
    intro S same clear
    by_cases pivot : ∃ i, entry S i k ≠ 0
    case neg =>
      exact ih S same fun i j _ => if e : j = k
        then e ▸ Classical.not_not.mp (not_exists.mp pivot i) else clear i j (by omega)
    obtain ⟨p, pivot⟩ := pivot
    have square i j : sum 1 n (fun t => entry S i t * entry S t j) = entry S i j := by
      rw [← entry_mul, same]
    obtain ⟨c, one⟩ : ∃ c, c * entry S p k = 1 := ⟨_, quotient_times pivot⟩
    let f i j := entry S i j - c * entry S i k * entry S p j
    have get i j : entry (matrix n n f) i j = f i j := entry_everywhere fun h => by
      simp only [f]; rw [S.outside i j h]
      by_cases 1 ≤ i ∧ i ≤ n
      · rw [S.outside p j (by omega)]; ring
      · rw [S.outside i k (by omega)]; ring
    have smaller := ih (matrix n n f) (of_entries fun i _ j _ => by
      simp only [entry_mul, get]
      refine (sum_congr (fun t _ => by simp only [f]; ring) <|
        sum_cons (c := -c * entry S p j) (f := fun t => entry S i t * entry S t k) <|
        sum_cons (c := -c * entry S i k) (f := fun t => entry S p t * entry S t j) <|
        sum_cons (c := c * c * entry S i k * entry S p j) (f := fun t => entry S p t * entry S t k) <|
        square i j).trans ?_
      simp only [square, f]; exact of_gap (less (c * entry S i k * entry S p j) one (by ring)))
      fun i j _ => by
        simp only [get, f]; by_cases e : j = k
        · rw [e]; exact less (-entry S i k) one (by ring)
        · rw [clear i j (by omega), clear p j (by omega)]; ring
    have : tr (matrix n n f) = -c * sum 1 n (fun t => entry S p t * entry S t k) + tr S :=
      sum_congr (g := fun t => -c * (entry S p t * entry S t k) + entry S t t)
        (fun t _ => by simp only [get, f]; ring) (sum_cons rfl)
    rw [square] at this
    have more : tr S = tr (matrix n n f) + 1 := of_gap (less (-1) this (less 1 one (by ring)))
    exact ⟨same_nonneg more (add_nonneg smaller.1 one_nonneg), fun zero =>
      absurd (more ▸ zero) (add_nonzero smaller.1 one_nonneg (.inr one_nonzero))⟩
theorem other_side (h : S * T = I 𝔽 n) : T * S = I 𝔽 n := by
  refine (Mat.of_gap ((projection_trace n _ ?_ fun i j _ => Mat.outside _ i j (by omega)).2 ?_)).symm
  · exact Mat.of_gap (Mat.less 1 T h S (by multiply_out))
  · have same := tr_turn T S rfl
    rw [h] at same
    refine (tr_congr (T := (-1 : 𝔽) • (T * S) + I 𝔽 n) (by multiply_out) (tr_cons same.symm)).trans ?_
    ring
theorem factors_invertible (h : Invertible (S * T)) : Invertible S ∧ Invertible T := by
  obtain ⟨B, right, left⟩ := h; rw [Mat.assoc] at right; rw [← Mat.assoc] at left
  exact ⟨⟨_, right, other_side right⟩, _, other_side left, left⟩
theorem transpose_invertible (h : Invertible Sᵀ) : Invertible S := by
  obtain ⟨B, right, left⟩ := h
  have right := congrArg transpose right; have left := congrArg transpose left
  rw [Mat.T_mul, Mat.T_I, Mat.T_T] at right left; exact ⟨_, left, right⟩
theorem multiple_invertible (e : 1 ≤ n) (h : Invertible (c • S)) : c ≠ 0 ∧ Invertible S := by
  obtain ⟨B, right, left⟩ := h; rw [Mat.smul_mul] at right; rw [Mat.mul_smul] at left
  refine ⟨?_, c • B, Mat.mul_smul.trans right, Mat.smul_mul.trans left⟩
  have corner := congrArg (entry · 1 1) right; simp only [entry_smul] at corner
  rw [I, entry_matrix (by omega), delta_one rfl] at corner
  exact factor_nonzero one_nonzero corner.symm
theorem same_invertible (same : S = T) (h : Invertible T) : Invertible S := same ▸ h

-- Gradients and expectations.
theorem gradient_tested {f : Mat 𝔽 m n → 𝔽}
    (h : ∀ D : Mat 𝔽 m n, deriv (fun t : 𝔽 => f (A + t • D)) 0 = tr (Dᵀ * A')) :
    gradient f A = A' := of_entries fun i _ j _ => by
  rw [gradient, entry_matrix (by omega), h, entry_picked (by omega), Mat.T_mul, Mat.T_T, Mat.assoc]
  exact tr_turn _ _ rfl
theorem entry_E [Expectation Ω 𝔽] {X : Ω → Mat 𝔽 m n} :
    entry (Mat.E X) i j = E fun ω => entry (X ω) i j :=
  entry_everywhere (f := fun i j => E fun ω => entry (X ω) i j) fun h =>
    E_congr (fun ω => (X ω).outside i j h) E_nil
theorem E_trace [Expectation Ω 𝔽] {W : Mat 𝔽 n m} {X : Ω → Mat 𝔽 m n} :
    E (fun ω => tr (W * X ω)) = tr (W * Mat.E X) := by
  simp only [tr, entry_mul, E_sum, E_scale, entry_E]
theorem mean_tested [Expectation Ω 𝔽] {X : Ω → Mat 𝔽 m n}
    (h : ∀ D : Mat 𝔽 m n, E (fun ω => tr (Dᵀ * X ω)) = tr (Dᵀ * A)) : Mat.E X = A :=
  of_traces fun D => E_trace.symm.trans (h D)
theorem E_outer [Expectation Ω 𝔽] {X : Ω → Mat 𝔽 m 1} {Y : Ω → Mat 𝔽 n 1} :
    Mat.E (fun ω => X ω * (Y ω)ᵀ) = Mat.Cov X Y + Mat.E X * (Mat.E Y)ᵀ :=
  of_entries fun _ _ _ _ => by rw [Mat.Cov, entry_add, entry_sub]; ring
theorem Cov_flip [Expectation Ω 𝔽] {X : Ω → Mat 𝔽 m 1} {Y : Ω → Mat 𝔽 n 1} :
    (Mat.Cov X Y)ᵀ = Mat.Cov Y X := of_entries fun i _ j _ => by
  simp only [Mat.Cov, entry_transpose, entry_sub, entry_E, entry_mul, sum_one rfl,
    CommSemiring.mul_comm (entry (X _) j 1)]
  ring
