section Ring
open CommRing (Mon)
/-- A polynomial. The keys only put its terms in order, which is far quicker on numbers. -/
inductive Terms | nil | cons (key : Nat) (monomial : Mon) (factor : Int) (rest : Terms)
noncomputable def Terms.add (p : Terms) : Terms → Terms := p.rec id fun k u c p addP q =>
  q.rec (.cons k u c p) fun k' u' c' q addQ => (k.ble k').rec (.cons k' u' c' addQ) <|
    ((k'.ble k).and' (u.beq' u')).rec (.cons k u c (addP (.cons k' u' c' q))) <|
      ((c.add c').beq' 0).rec (.cons k u (c.add c') (addP q)) (addP q)
noncomputable def Terms.scale (k : Nat) (u : Mon) (c : Int) (p : Terms) : Terms :=
  p.rec .nil fun k' u' c' _ => .cons (k.add k') (u.mul_k u') (c.mul c')
noncomputable def Terms.mul (p q : Terms) : Terms := p.rec .nil fun k u c _ => (q.scale k u c).add
noncomputable def Terms.number (c : Int) : Terms := (c.beq' 0).rec (.cons 0 .unit c .nil) .nil
noncomputable def Terms.of (e : CommRing.Expr) : Terms :=
  e.rec number (number ·) number (fun v => .cons (Nat.pow 256 v) (.ofVar v) 1 .nil)
    (fun _ => scale 0 .unit (-1)) (fun _ _ => add) (fun _ _ p q => p.add (q.scale 0 .unit (-1)))
    (fun _ _ => mul) fun _ k p => k.rec (number 1) fun _ => (mul · p)
noncomputable def Terms.value (x : Lean.RArray 𝔽) (p : Terms) : 𝔽 :=
  p.rec 0 fun _ u c _ rest => c * u.denote x + rest
theorem Terms.value_of (x : Lean.RArray 𝔽) (e) : (of e).value x = e.denote x := by
  have nil : nil.value x = 0 := rfl
  have cons k u c p : (cons k u c p).value x = c * u.denote x + p.value x := rfl
  have branch {b : Bool} {p q v} (no : p.value x = v) (yes : b = true → q.value x = v) :
      value x (b.rec p q) = v := by cases b; exact no; exact yes rfl
  have add (p : Terms) : ∀ q, (p.add q).value x = p.value x + q.value x := by
    induction p with
    | nil => exact fun q => (AddCommMonoid.zero_add _).symm
    | cons k u c p ih => intro q; induction q with
      | nil => exact (Semiring.add_zero _).symm
      | cons k' u' c' q ih' =>
        refine branch ((congrArg _ ih').trans (AddCommMonoid.add_left_comm ..)) fun _ =>
          branch ((congrArg _ (ih _)).trans (Semiring.add_assoc ..).symm) fun same => ?_
        obtain rfl : u = u' := by simp at same; exact same.2
        have both : (Terms.cons k u (c + c') (p.add q)).value x
            = (Terms.cons k u c p).value x + (Terms.cons k' u c' q).value x := by
          simp only [cons, ih, Ring.intCast_add, Semiring.right_distrib, Semiring.add_assoc]
          rw [AddCommMonoid.add_left_comm (p.value x)]
        refine branch both fun zero => .trans ?_ both
        rw [cons, show c + c' = 0 by simpa using zero, Ring.intCast_zero, Semiring.zero_mul]
        exact (AddCommMonoid.zero_add _).symm
  have scale k u c (p : Terms) : (p.scale k u c).value x = c * u.denote x * p.value x := by
    induction p with
    | nil => exact (Semiring.mul_zero _).symm
    | cons k' u' c' p ih =>
      show (Terms.cons 0 (u.mul_k u') (c * c') (p.scale k u c)).value x = _
      simp only [cons, ih, Ring.intCast_mul, Mon.mul_k_eq_mul, Mon.denote_mul, Semiring.mul_assoc,
        Semiring.left_distrib]
      rw [CommSemiring.mul_left_comm (c' : 𝔽)]
  have mul (p q : Terms) : (p.mul q).value x = p.value x * q.value x := by
    induction p with
    | nil => exact (Semiring.zero_mul _).symm
    | cons k u c p ih => rw [cons, Semiring.right_distrib, ← ih, ← scale k]; exact add ..
  have one : Mon.unit.denote x = 1 := rfl
  have number c : (number c).value x = c := branch
    (by rw [cons, one, nil, Semiring.mul_one, Semiring.add_zero])
    fun zero => by rw [show c = 0 by simpa using zero, Ring.intCast_zero, nil]
  have neg (p : Terms) : (p.scale 0 .unit (-1)).value x = -p.value x := by
    rw [scale, one, Semiring.mul_one, Ring.intCast_neg_one, ← Ring.neg_eq_neg_one_mul]
  induction e with
  | num c => exact (number c).trans (CommRing.denoteInt_eq c).symm
  | natCast c => exact (number c).trans (Ring.intCast_natCast c)
  | intCast c => exact number c
  | var v => exact (cons ..).trans (by
      rw [nil, Ring.intCast_one, Semiring.one_mul, Semiring.add_zero, Mon.denote_ofVar]; rfl)
  | neg a ih => exact (neg _).trans (congrArg _ ih)
  | add a b ha hb => exact (add ..).trans (congr (congrArg _ ha) hb)
  | mul a b ha hb => exact (mul ..).trans (congr (congrArg _ ha) hb)
  | sub a b ha hb =>
    refine (add ..).trans (.trans ?_ (Ring.sub_eq_add_neg ..).symm)
    exact congr (congrArg _ ha) ((neg _).trans (congrArg _ hb))
  | pow a k ha => induction k with
    | zero => exact (number 1).trans (Ring.intCast_one.trans (Semiring.pow_zero _).symm)
    | succ k ih => exact (mul ..).trans ((congr (congrArg _ ih) ha).trans (Semiring.pow_succ ..).symm)
theorem Terms.same (x : Lean.RArray 𝔽) (a b : CommRing.Expr)
    (h : (of (a.sub b)).rec (motive := fun _ => Bool) true (fun _ _ _ _ _ => false) = true) :
    a.denote x = b.denote x := by
  refine AddCommGroup.sub_eq_zero_iff.mp ((value_of x (a.sub b)).symm.trans ?_)
  generalize of _ = p at h; cases p; rfl; cases h
partial def Terms.read (e : Lean.Expr) : StateM (Array Lean.Expr) CommRing.Expr := do
  let (op, a, b) := (e.getAppFn.constName, e.getRevArgD 1 e, e.getRevArgD 0 e)
  if op == ``HAdd.hAdd then .add <$> read a <*> read b
  else if op == ``HSub.hSub then .sub <$> read a <*> read b
  else if op == ``HMul.hMul then .mul <$> read a <*> read b
  else if op == ``Neg.neg then .neg <$> read b
  else if let some k := e.nat? then pure (.num k)
  else if let (true, some k) := (op == ``HPow.hPow && (e.getArg! 1).isConstOf ``Nat, b.nat?) then
    (.pow · k) <$> read a
  else fun atoms => (.var (atoms.idxOf e), if atoms.contains e then atoms else atoms.push e)
open Lean Meta in
/-- Close an identity of polynomials. Lean's kernel multiplies both sides out. -/
elab "ring" : tactic => Elab.Tactic.liftMetaFinishingTactic fun goal => do
  let some (type, l, r) := (← instantiateMVars (← goal.getType)).cleanupAnnotations.eq? | failure
  let ((a, b), atoms) := (Prod.mk <$> Terms.read l <*> Terms.read r).run #[]
  let atoms ← (RArray.ofFn (n := atoms.size + 1) (atoms.getD · l) (Nat.succ_pos _)).toExpr type id
  goal.assign (.app (← mkAppM ``Terms.same #[atoms, toExpr a, toExpr b]) eagerReflBoolTrue)
open Lean Meta in
partial def Terms.build (type : Expr) (s : Syntax) : Elab.TermElabM Expr := do
  let part k := build type s[k]
  let both (op : Expr → Expr → MetaM Expr) := do op (← part 0) (← part 2)
  if s.isOfKind ``«term_*_» then both mkMul
  else if s.isOfKind ``«term_+_» then both mkAdd
  else if s.isOfKind ``«term_-_» then both mkSub
  else if s.isOfKind ``«term-_» then mkAppM ``Neg.neg #[← part 1]
  else if s.isOfKind ``Parser.Term.paren then part 1
  else if let some k := s.isNatLit? then mkNumeral type k
  else if let (true, some k) := (s.isOfKind ``«term_^_», s[2].isNatLit?) then
    mkAppM ``HPow.hPow #[← part 0, mkNatLit k]
  else Elab.Term.elabTermEnsuringType s type
/-- Arithmetic in the field. Lean reads it far faster when it need not work out the types. -/
elab "⟪" t:term "⟫" : term => do Terms.build (← Lean.Meta.getFVarFromUserName `𝔽) t
end Ring
