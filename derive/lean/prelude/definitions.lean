open Lean.Grind Std

/-- An ordered field, such as the real numbers. As is usual in Lean, x / 0 is 0. -/
class OrderedField (𝔽 : Type) extends
    Field 𝔽, LE 𝔽, LT 𝔽, IsLinearOrder 𝔽, LawfulOrderLT 𝔽, OrderedRing 𝔽 where
  [decide : DecidableLE 𝔽]

variable {𝔽 Ω : Type} [OrderedField 𝔽] {l m n : Int}
instance : IntCast 𝔽 := Ring.intCast
instance : DecidableLE 𝔽 := OrderedField.decide

def abs (x : 𝔽) : 𝔽 := if 0 ≤ x then x else -x

/-- Kronecker's delta. -/
def δ (𝔽) [OrderedField 𝔽] (i j : Int) : 𝔽 := if i = j then 1 else 0

/-- f first + … + f last. -/
def sum (first last : Int) (f : Int → 𝔽) : 𝔽 :=
  (List.range (last + 1 - first).toNat).foldl (fun s (k : Nat) => s + f (first + k)) 0
macro "∑ " i:ident " in " a:term:max ".." b:term:max ", " f:term:67 : term =>
  `(sum $a $b fun $i : Int => $f)

/-- f first × … × f last. -/
def product (first last : Int) (f : Int → 𝔽) : 𝔽 :=
  (List.range (last + 1 - first).toNat).foldl (fun p (k : Nat) => p * f (first + k)) 1
macro "∏ " i:ident " in " a:term:max ".." b:term:max ", " f:term:67 : term =>
  `(product $a $b fun $i : Int => $f)

/-- All that is assumed of square roots. -/
class Roots (𝔽 : Type) [OrderedField 𝔽] where
  sqrt : 𝔽 → 𝔽
  is_root {x} : 0 ≤ x → 0 ≤ sqrt x ∧ sqrt x ^ 2 = x
export Roots (sqrt)

/-- f (a + h) = f a + h g + h² r, where r stays bounded as h nears 0. -/
def HasSlope (f : 𝔽 → 𝔽) (a g : 𝔽) : Prop :=
  ∃ near bound : 𝔽, 0 < near ∧ ∀ h, abs h ≤ near →
    ∃ r, abs r ≤ bound ∧ f (a + h) = f a + h * g + h ^ 2 * r

/-- The derivative of f at a. -/
noncomputable def deriv (f : 𝔽 → 𝔽) (a : 𝔽) : 𝔽 := Classical.epsilon (h := ⟨0⟩) (HasSlope f a)

/-- All that is assumed of the other functions. -/
class Functions (𝔽 : Type) [OrderedField 𝔽] where
  (exp log sin cos tan atan sinh cosh tanh : 𝔽 → 𝔽)
  π : 𝔽
  exp_add x y : exp (x + y) = exp x * exp y
  exp_pos x : 0 < exp x
  log_exp x : log (exp x) = x
  exp_log {x} : 0 < x → exp (log x) = x
  circle x : cos x ^ 2 + sin x ^ 2 = 1
  π_pos : 0 < π
  exp_slope x : HasSlope exp x (exp x)
  log_slope {x} : 0 < x → HasSlope log x (1 / x)
  sin_slope x : HasSlope sin x (cos x)
  cos_slope x : HasSlope cos x (-sin x)
export Functions (exp log sin cos tan atan sinh cosh tanh π)

/-- An expectation over the outcomes Ω: a linear map that fixes constants. -/
class Expectation (Ω 𝔽 : Type) [OrderedField 𝔽] where
  E : (Ω → 𝔽) → 𝔽
  linear c (X Y : Ω → 𝔽) : E (fun ω => c * X ω + Y ω) = c * E X + E Y
  constant c : E (fun _ => c) = c
export Expectation (E)

/-- True of an average over finitely many outcomes. -/
class KeepsSigns (Ω 𝔽 : Type) [OrderedField 𝔽] [Expectation Ω 𝔽] : Prop where
  nonneg {X : Ω → 𝔽} : (∀ ω, 0 ≤ X ω) → 0 ≤ E X

def Cov [Expectation Ω 𝔽] (X Y : Ω → 𝔽) : 𝔽 := E (fun ω => X ω * Y ω) - E X * E Y

def Var [Expectation Ω 𝔽] (X : Ω → 𝔽) : 𝔽 := Cov X X

/-- An m × n matrix: a function of two indices, counted from 1, that is 0 outside the matrix. -/
structure Mat (𝔽 : Type) [OrderedField 𝔽] (m n : Int) where
  entry : Int → Int → 𝔽
  outside i j : ¬ (1 ≤ i ∧ i ≤ m ∧ 1 ≤ j ∧ j ≤ n) → entry i j = 0
export Mat (entry)
def matrix (m n : Int) (f : Int → Int → 𝔽) : Mat 𝔽 m n :=
  ⟨fun i j => if 1 ≤ i ∧ i ≤ m ∧ 1 ≤ j ∧ j ≤ n then f i j else 0, fun _ _ h => if_neg h⟩
instance : Add (Mat 𝔽 m n) := ⟨fun A B => matrix m n fun i j => entry A i j + entry B i j⟩
instance : SMul 𝔽 (Mat 𝔽 m n) := ⟨fun c A => matrix m n fun i j => c * entry A i j⟩
instance : Sub (Mat 𝔽 m n) := ⟨fun A B => A + (-1 : 𝔽) • B⟩
instance : HMul (Mat 𝔽 l m) (Mat 𝔽 m n) (Mat 𝔽 l n) :=
  ⟨fun A B => matrix l n fun i j => sum 1 m fun k => entry A i k * entry B k j⟩
def transpose (A : Mat 𝔽 m n) : Mat 𝔽 n m := matrix n m fun i j => entry A j i
postfix:max "ᵀ" => transpose
def zeros (𝔽) [OrderedField 𝔽] (m n : Int) : Mat 𝔽 m n := matrix m n fun _ _ => 0
def I (𝔽) [OrderedField 𝔽] (n : Int) : Mat 𝔽 n n := matrix n n (δ 𝔽)

def ones (𝔽) [OrderedField 𝔽] (m n : Int) : Mat 𝔽 m n := matrix m n fun _ _ => 1

/-- Column k of the n × n identity. -/
def unit (𝔽) [OrderedField 𝔽] (n k : Int) : Mat 𝔽 n 1 := matrix n 1 fun i _ => δ 𝔽 i k

/-- A matrix that is written out, row by row. -/
def table (m n : Int) (rows : List (List 𝔽)) : Mat 𝔽 m n :=
  matrix m n fun i j => (rows.getD (i - 1).toNat []).getD (j - 1).toNat 0

/-- The trace. Of a 1 × 1 matrix, it is the one entry. -/
def tr (A : Mat 𝔽 n n) : 𝔽 := sum 1 n fun i => entry A i i

/-- This stands for det A ≠ 0. -/
def Invertible (A : Mat 𝔽 n n) : Prop := ∃ B : Mat 𝔽 n n, A * B = I 𝔽 n ∧ B * A = I 𝔽 n

noncomputable def inverse (A : Mat 𝔽 n n) : Mat 𝔽 n n :=
  Classical.epsilon (h := ⟨A⟩) fun B : Mat 𝔽 n n => A * B = I 𝔽 n ∧ B * A = I 𝔽 n

/-- The derivatives of f by each entry of A. -/
noncomputable def gradient (f : Mat 𝔽 m n → 𝔽) (A : Mat 𝔽 m n) : Mat 𝔽 m n :=
  matrix m n fun i j => deriv (fun t : 𝔽 => f (A + t • (unit 𝔽 m i * (unit 𝔽 n j)ᵀ))) 0

def Mat.E [Expectation Ω 𝔽] (X : Ω → Mat 𝔽 m n) : Mat 𝔽 m n :=
  matrix m n fun i j => Expectation.E fun ω => entry (X ω) i j

def Mat.Cov [Expectation Ω 𝔽] (X : Ω → Mat 𝔽 m 1) (Y : Ω → Mat 𝔽 n 1) : Mat 𝔽 m n :=
  Mat.E (fun ω => X ω * (Y ω)ᵀ) - Mat.E X * (Mat.E Y)ᵀ

def Mat.Var [Expectation Ω 𝔽] (X : Ω → Mat 𝔽 n 1) : Mat 𝔽 n n := Mat.Cov X X
