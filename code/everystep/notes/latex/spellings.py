"""The many ways to type one thing, as tables."""

import unicodedata


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _synonyms(*lines: str) -> dict[str, str]:
    """Each line is a spelling and then the others that mean the same."""
    return {other: line.split()[0] for line in lines for other in line.split()[1:]}


GREEK = _commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda "
    "mu nu xi omicron pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell hbar imath jmath"
)
SYNONYMS = _synonyms(
    r"\le \leq \leqslant \leqq ≤ ⩽ ≦",
    r"\ge \geq \geqslant \geqq ≥ ⩾ ≧",
    r"\ne \neq ≠",
    r"< \lt",
    r"> \gt",
    r":= \coloneqq \coloneq \triangleq \defeq \eqdef \doteq ≔ ≜ ≝",
    r"=: \eqqcolon ≕",
    r"\equiv ≡",
    r"\approx \simeq \cong \thickapprox \approxeq \lesssim \gtrsim \ll \gg ≈ ≃",
    r"\propto \varpropto ∝",
    r"\gets \leftarrow \longleftarrow ←",
    r"\to \rightarrow \longrightarrow \mapsto →",
    r"\Rightarrow \implies \Longrightarrow \therefore ⇒ ⟹ ∴",
    r"\Leftarrow \impliedby \Longleftarrow ⇐",
    r"\iff \Leftrightarrow \Longleftrightarrow ⇔ ⟺",
    r"\in ∈",
    r"\notin ∉",
    r"\subset \subseteq ⊂ ⊆",
    r"\succ ≻",
    r"\sim ∼",
    r"- − – ‐",
    r"\cdot \cdotp \centerdot \bullet · ⋅ ∙",
    r"\times ×",
    r"* \ast \star ∗",
    r"/ \div ÷ \slash",
    r"\odot \circ ⊙ ∘",
    r"\dots \ldots \cdots \vdots \ddots \dotsb \dotsc \dotsm \dotso \hdots … ⋯ ⋮ ⋱",
    r"\top \intercal ⊤ ᵀ",
    r"' \prime ′ ’",
    r"| \vert ｜",
    r"\| \Vert ‖ ∥",
    r"\mid ∣",
    r"\{ \lbrace",
    r"\} \rbrace",
    r"[ \lbrack 【",
    r"] \rbrack 】",
    r"( \lparen",
    r") \rparen",
    r"\langle ⟨",
    r"\rangle ⟩",
    r"\sum ∑",
    r"\prod ∏",
    r"\int ∫ \iint \iiint \intop",
    r"\pm ±",
    r"\mp ∓",
    r"\partial ∂",
    r"\nabla ∇ \triangledown \bigtriangledown",
    r"\infty ∞",
    r"\sqrt √",
    r"\forall ∀",
    r"\land \wedge ∧",
    r"\lor \vee ∨",
    r"\cap ∩",
    r"\otimes ⊗",
    r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\binom \dbinom \tbinom",
    r"\hat \widehat",
    r"\tilde \widetilde",
    r"\bar \overline",
    r"\\ \cr \newline",
    r"\Delta \triangle \varDelta ∆",
    r"\Sigma \varSigma",
    r"\Phi \varPhi",
    r"\Lambda \varLambda",
    r"\Theta \varTheta",
    r"\ell ℓ",
    r"\phi ϕ",
    r"\epsilon ϵ",
    r"\mu µ",
    r": \colon",
    r", 、",
    r". 。",
    r"\mathbb \mathds \mathbbm \Bbb",
    r"\mathcal \mathscr \mathfrak",
)
SET_EQUAL = r"\overset{!}{=}"  # it is demanded, or it holds only in a special case
ORDERS = frozenset({"<", ">", r"\le", r"\ge"})
RELATIONS = frozenset({"=", "<", ">", ":=", "=:", SET_EQUAL}) | _commands(
    "le ge ne equiv approx propto gets to in notin subset succ succeq sim"
)
ARROWS = _commands("Rightarrow Leftarrow iff")
BOLD = _commands("mathbf boldsymbol bm pmb bold textbf mathbfit symbf symbfit vec boldmath")
UPRIGHT = _commands("mathrm mathsf mathit mathtt operatorname mathnormal mathup")
TEXT = _commands("text textrm textit textsf texttt textnormal textup textsc mbox hbox")
SWITCHES = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\sf": r"\mathsf", r"\cal": r"\mathcal"}
ACCENTS = _commands("hat tilde bar dot ddot check breve underline mathring")
SIZES = _commands("middle big Big bigg Bigg bigm Bigm biggm Biggm")
LEFT_SIZES = _commands("left mleft bigl Bigl biggl Biggl")
RIGHT_SIZES = _commands("right mright bigr Bigr biggr Biggr")
SIDED_BARS = {
    r"\lvert": ("|", "open"),
    r"\rvert": ("|", "close"),
    r"\lVert": (r"\|", "open"),
    r"\rVert": (r"\|", "close"),
}
OPENING = frozenset({"(", "[", r"\{", r"\langle", r"\lfloor", r"\lceil"})
CLOSING = frozenset({")", "]", r"\}", r"\rangle", r"\rfloor", r"\rceil"})
TIMES = (r"\cdot", r"\times", "*")
BIG = {r"\sum": "sum", r"\prod": "product", r"\int": "integral"}
GAPS = _commands("quad qquad")
SPACES = frozenset({"~", "\\ "}) | _commands(", ; :")
SIGNS = frozenset(SYNONYMS.values()) | RELATIONS | ARROWS | GAPS

# Commands that change only the look: alone, with an argument to drop, or with one to keep.
INVISIBLE = frozenset({" ", "$", "\\\n", "\u200b", "\ufeff"}) | _commands(
    "! > / limits nolimits displaystyle textstyle scriptstyle nonumber notag enspace space "
    "thinspace medspace thickspace negthinspace hfill hline strut mathstrut allowbreak it qed "
    "qedhere small large Large normalsize footnotesize tiny relax displaybreak blacksquare square "
    "pause IEEEnonumber IEEEyesnumber centering"
)
DROPS_ARGUMENT = _commands(
    "tag label color textcolor colorbox hspace vspace phantom hphantom vphantom mspace eqref ref "
    "eqlabel textcircled intertext shortintertext"
)
OVERLAYS = _commands("onslide uncover visible action alert")  # beamer's, each with its <2->
KEEPS_ARGUMENT = _commands(
    "boxed mathop mathrel mathbin mathord mathclap mathllap mathrlap smash ensuremath cancel "
    "bcancel lefteqn substack fbox shoveleft shoveright alert"
)

# What a word is called here, by its spelling in lower case.
FUNCTION_WORDS = {
    **{word: word for word in words("exp log sin cos tan sinh cosh tanh arctan det diag")},
    **{word: word for word in words("sigmoid softmax softplus relu logit sign tr abs erf")},
    **{word: word for word in words("vec kron")},
    **_synonyms("log ln", "sign sgn", "tr trace", "sigmoid logistic expit sigm", "arctan atan"),
    **_synonyms("loggamma lgamma gammaln"),
    "logsumexp": "logsumexp",
    "lg": "lg",
    "sech": "sech",
}
OPERATOR_WORDS = words("max min argmax argmin sup inf lim")
COMMAND_WORDS = _commands(
    "exp log ln lg sin cos tan sinh cosh tanh arctan det max min sup inf lim arg Pr argmax argmin "
    "tr Tr trace diag sgn sign softmax sigmoid KL Var Cov"
)
BARE_WORDS = frozenset({*FUNCTION_WORDS, *OPERATOR_WORDS, "pr", "kl", "const"})
CALLED_WORDS = words("ln tr Tr Pr KL Var var Cov cov Corr")  # words only before a bracket
PROBABILITIES = words(r"p P q Q Pr Prob \mathbb{P} \mathcal{P} \mathcal{Q}")
PROSE_WORDS = words(
    "if iff otherwise else and or where with for when while since because so then thus hence by "
    "whenever provided given all s.t. st i.e."
)

LAYOUTS = words(
    "aligned align alignat alignedat flalign split gathered gather eqnarray equation multline "
    "multlined IEEEeqnarray displaymath math subequations subarray dmath"
)
MATRICES = {
    "matrix": "",
    "smallmatrix": "",
    "pmatrix": "(",
    "bmatrix": "[",
    "Bmatrix": "[",
    "vmatrix": "|",
    "Vmatrix": r"\|",
}


def canonical(text: str) -> str:
    """The one spelling that the rest of the reader knows."""
    if text in SYNONYMS or text.isascii():
        return SYNONYMS.get(text, text)
    if len(plain := unicodedata.normalize("NFKC", text)) != 1:
        return text
    if (name := unicodedata.name(plain, "")).startswith("GREEK"):
        letter = name.split()[-1].lower().replace("lamda", "lambda")
        command = "\\" + (letter.capitalize() if "CAPITAL" in name else letter)
        return command if command in GREEK else text
    return SYNONYMS.get(plain, plain)
