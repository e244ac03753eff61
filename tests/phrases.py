"""Random phrases of APL, for the tests that compare the back ends."""

import re

from miniapl.values.arrays import Array, Ref, items, prototype

# A grammar of phrases, in which S is a scalar, B a Boolean, K a small count, V a vector, M a
# matrix, T a text, N a nested array and L a list of vectors. Some phrases give errors.
PHRASES = {
    "S": """S+S; S-S; S×S; S⌈S; S⌊S; K|S; S÷2; S÷S; ⌊S; -S; |S; ×S; S*2; S∨S; (|S)*0.5; 1○S; B; K
        +/V; ⌈/V; ⌊/V; ×/V; -/V; ⊢/V; ⊣⌿V; ≢V; ⊃V; ⊃⌽V; V⍳S; 2⊥V; V+.×V; V⌈.-S; +/,M; ≡N; ≢T
        table[I;I]; list[I]; I⊃list; I⌷V; V[I]; M[I;I]; M[⊂I I]; I I⌷M; list⍸S; list⍳S; I⊃V
        (+/V)÷≢V; {⍺+2×⍵}/V; V{⍺-⍵}.{⍺×⍵}V; helper S; S helper S; {⍵×s}S; (+⍨)S; S-⍨S; ⎕IO+S
        S+∘-S; S(-⍛+)S; S(+⍥|)S; S(-⍤+)S; (S∘-)S; (-∘S)S; (S+-)S; (+/÷≢)V; (-+/)V; S(S⍨)S; S⊣S
        ({⍵+s}⍣K)S; S(+⍣2)S; ({⌊⍵÷2}⍣≡)S; ({⍵+1}⍣{⍺>3})K; (helper twice)S; (S plus)S; ⊃⊃N
        steps K; fib K; S count K; words⍳⊂T; T⍳'a'; +/T∊'ab'; ⊃⎕UCS T; S×1E15; S+0J1; S⊥V
        ⊃,/N; {⍺+2×⍵}/9⍴V; {table[⎕IO+⍺>s;⎕IO+⍵>2]}/7⍴V; ({⍵÷2}⍣7)S; S({⍺-⍵}⍣6)S
        ({B:⍵ ⋄ S}⍣6)S
        {x←⍵ ⋄ x+←s ⋄ x}S; {x y←⍵ ⋄ x-y}S S; {x y←⍵ ⋄ x-y}2↑V; {(x y)z←⍵ ⋄ x+y×z}(S S)S
        {B:S ⋄ S}S; {⍺←⊢ ⋄ ⍺-⍵}S; ≢I⊃words; ≢⊃words[I]; {⍵:1 ⋄ 0}1↑V>0""",
    "B": """S<S; S=S; S≠S; S≥S; B∧B; B∨B; ~B; 2|⌊S; S∊V; S∊list; V≡V; V≢⌽V; ∧/V>S; ∨/V=S; T≡T
        T≡'ab'; T≡⌽T; (⊂T)∊words; 'a'∊T; V∧.=V; S≡S; N≡N; ≠/V>0; S≡2; 0≢N; 'a'≡T; N≢'ab'
        V≡⍬; 0=≡N; 1<|≡N; ∨/B,B,B; ∧/2|⌊V""",
    "K": "4|⌊|S; 3⌊≢V; B",
    "I": "⎕IO+B; ⎕IO+3|K",
    "V": """S+V; V×S; V-V; V>S; -V; V÷4; ⌽V; K⌽V; 1⌽V; K↑V; (-K)↑V; 3↑V; ¯2↑V; K↓V; (-K)↓V; 1↓V
        V,V; S,V; V,S; V,⍬; S S; S S S; ⍳K; K⍴V; K⍴S; 4⍴V; K/V; K/S; B/V; {(⍵>s)/⍵}V; {(2|⌊⍵)/s}V
        +\\V; ⌈\\V; -\\V; ∧\\V>0; ∨\\V<0; 2-/V; 2+/V; ¯2{⍺-2×⍵}/V; {⍺-⍵}\\V; ⍋V; ⍒V; {⍵[⍋⍵]}V; ∪V
        V~V; V∩list; V~S; V⍳V; V∊V; list⍳V; ⍸V>S; ⍸K K; 3 3⊤S; 2⊥⍣¯1⊢K; (10∘⊥⍣¯1)⌊|S; ⍴V; ⍴M
        ,S; ,M; V[⎕IO+0×V]; (S/)V; K⍴⍬; V⍪V; 2×/V; V⌹M; S⌹V
        helper¨S S; ⊃⌽⎕VFI⍕V; ∊V V; (S@{⍵>0})¨V; ≠V
        +/M; +⌿M; ⌈/[⎕IO]M; M+.×V; M[I;]; M[;I]; table[I;]; table[;I]; I⌷M; list[⎕IO+2|⌊V]; V[I I]
        helper¨V; {⍵+s}¨V; S{⍺>⍵:⍺ ⋄ ⍵}¨V; V{⍺×⍵}¨V; {⍵×s}¨list; ≢¨N; ∊N; ∊V; ({+/⍵×s}⍤1)M; K↑list
        {⍺+s×⍵}/M; {⍺-⍵}⌿M; (S@I)V; (S@{⍵>0})V; {x←⍵ ⋄ x[I]←S ⋄ x}V; {x←⍵ ⋄ x[I]+←S ⋄ x}V; I⊃N
        ⎕UCS T; T=T; T∊'ab'; 1 0 1\\2↑V; K⌽list; K↓list; ⎕IO ⎕IO⍉M; (⊂I I)⌷V; S∘.+V; ⍋30⍴V; ⍒30⍴V
        {x←⍵ ⋄ x[I I]←S ⋄ x}V; 'ab'⍷T; 1 0⍷V>0; +/T∘.=T; L∊words; words⍳L; N∊N; words⍳N; 3↑K↓long
        ¯2↑K↓K↓long; 2↑K⌽(-K)↓long; 2↑⌽K↓long; 2↑{⍵>1:long ⋄ V}S; 2↑K↓(S×0)+long
        {≢⍵}⌸V; {+/⍵}⌸T; {⍺+s}⌸V; {(⍵>s){+/⍵}⌸⍵}V; V{⌈/⍵}⌸V; {1}⌸V; ,{⍵}⌸V; ,{⍺,⊃⍵}⌸T""",
    "M": """M+M; S×M; ⍉M; ⌽M; 1⊖M; ⌽[⎕IO]M; 3 3⍴V; V∘.×V; V∘.{⍺-s×⍵}list; ↑V V; M⍪S; M,M; +\\M; +⍀M
        M+.×M; M⌈.{⍺+⍵}table; (⌽⍤1)M; M(+⍤1)V; V({⍺×⍵}⍤0 1)V; 4 4↑M; table[I I;I I]; helper¨M; ⍪V
        2+/M; 2{⍺-⍵}⌿M; V,[⎕IO-0.5]V; M[I I;]; M>S; 2 2⊤V; ⌹M; M⌹table
        ({s+⌈/,⍵}⌺3 3)M; ({⍺,⍵}⌺3)V; ({⍺+⊃⍵}⌺(2 2⍴2 3 2 1))M; ({+⌿⍵}⌺2)M""",
    "T": """⌽T; T,T; K↑T; K↓T; T,'!'; T~'a'; ∪T; ⍕K; ⍕⌊|S; ⍕T; I⊃words; 'abc'[I I]; ⎕C T; {⍵[⍋⍵]}T
        ('*'@{⍵='a'})T; {(⍵≠'b')/⍵}T; K⍴'xy'; {B:T ⋄ T}T; ⎕UCS 97+K K""",
    "N": """V V; S V; T S; ⊂V; ⊂S; ↓M; ⌽N; N,N; N,S; S,⊂V; 1↓N; 3↑N; -N; N+S; N×N; ⌽¨N; ⍳¨K K; S,T
        {⍵ s}¨V; 1 0 1⊂3↑V; {B:S ⋄ V}S; {B:T ⋄ S}S; {B:S V ⋄ V S}S; +/V V; ,/N; N[I]; ↑N; ⊂[⎕IO]M
        V,¨S; {⍺,⍵}/V; {⍺,⍵}\\V; 'a'S; {(⍵≠'a')⊆⍵}T; ⊃N; {⍺,≢⍵}⌸V; words[I I]; ⍬; ''; N∘.,S; L
        N[⎕IO+V>S]; (V S V)[I I]; (T T T)[I]; I⊃V V V; {x y←⍵ ⋄ y x}2↑L; {x y←⍵ ⋄ y x}L; N⍳L""",
    "L": """{(⍵≠'a')⊆⍵}T; {(⍵>s)⊆⍵}V; {⍳4|⌊⍵}¨V; {⍵ s}¨V; ⌽L; K↓L; 1⌽L; {(1<≢¨⍵)/⍵}L; {⍵[⍋≢¨⍵]}L
        ⌽¨L; L,¨L; S,¨L; ⊃L; ∊L; ≢L; ≢¨L; ⎕IO⊃L; L[⎕IO]; {1 2}¨L; (⊂⎕IO ⎕IO)⌷L; 2↑L; -L; ,/L
        L~words; L∩words; L~⊂'b'; {⍺,S,⍵}/L; L,L; L,S; ∪L; ↑L; L≡L; +/L; 1 0/2↑L
        {(⍵>s)⊂⍵}V; {(1,1↓⍵>s)⊂⍵}V; {(3|⌊⍵)⊂⍵}V; {(3|⌊⍵)⊆⍵}V
        {(⍵='a')⊂⍵}T; {⍵[⍋⍵]}L; ⍒L; ≠L; {≢⍵}⌸L; {(≢⊃⍺),s,⊃⍵}⌸L; {⍺(≢⍵)}⌸L""",
}
RARE = ["?6", "⎕←S", "total+←S", "list[⎕IO]←⌊S", "÷S", "{⍵>3:⎕SIGNAL 11 ⋄ ⍵}S", "{0::0 ⋄ ÷⍵}S"]
LEAVES = {
    "S": ["s", "s", "s", "u", "2", "¯3", "0.1"],
    "B": ["(s>1)", "(u<s)", "1"],
    "K": ["(3|⌊|s)", "(3|⌊|u)", "2"],
    "I": ["(⎕IO+s>1)", "(⎕IO+u>1)", "⎕IO"],
    "V": ["v", "v", "v", "v", "v", "(s u s)", "list"],
    "M": ["m", "m", "table"],
    "T": ["t", "t", "'ab'"],
    "L": ["((v≠2)⊆v)", "(,¨v)"],
    "N": ["(v s)", "(v v)", "(t s)"],
}

SETUP = """
list←¯1 2 5 ⋄ table←3 3⍴3 1 4 1 5 9 2 6 5 ⋄ words←'ab' 'abba' (,'b') '' ⋄ total←0 ⋄ ⎕RL←7
long←⍳270
helper←{⍺←2 ⋄ ⍵<0:⍺-⍵ ⋄ ⍺×⍵} ⋄ twice←{⍺⍺ ⍺⍺ ⍵} ⋄ plus←{⍺⍺+⍵}
steps←{⍵≤1:0 ⋄ 2|⍵:1+∇ 1+3×⍵ ⋄ 1+∇ ⍵÷2} ⋄ fib←{⍵<2:⍵ ⋄ (fib ⍵-1)+∇ ⍵-2}
count←{⍵=0:⍺ ⋄ (⍺+⍵)∇ ⍵-1}
"""


FORMS = {kind: re.split(r";\s|\n\s*", listed) for kind, listed in PHRASES.items()}
EVERY_FORM = [(kind, form) for kind, forms in FORMS.items() for form in forms]


def phrase(chance, kind, depth, form=None):
    if depth <= 0:
        return chance.choice(LEAVES[kind])
    rare = kind == "S" and chance.random() < 0.02
    form = form or chance.choice(RARE if rare else FORMS[kind])

    def part(found):
        return phrase(chance, found[0], depth - chance.choice([1, 1, 2]))

    return "(" + re.sub(r"(?<![A-Z⎕])[SBKIVMTNL](?![A-Z])", part, form) + ")"


def exactly(value):
    """A value as plain Python, to the last bit, with the prototypes of empty arrays."""
    if not isinstance(value, Array):
        return type(value) if isinstance(value, Ref) else value
    return value.shape, [exactly(each) for each in items(value) or [prototype(value)]]
