"""The models of the survey. A problem depends on its family's name, but not on its place here."""

# ruff: noqa: C408

from benchmarks.survey.applied import APPLIED
from benchmarks.survey.designs import bins, doses, even, geometric, nights, scattered, whole
from benchmarks.survey.noises import (
    BINOMIAL,
    LOGNORMAL,
    OVERDISPERSED,
    POISSON,
    Events,
    cauchy,
    gaussian,
    student,
)
from benchmarks.survey.parts import PHASE, UNKNOWN, each, known, line, reaching, shows_a_feature
from benchmarks.survey.priors import Flat, LogFlat, Normal
from benchmarks.survey.problem import Family

SINE = "c + K*sin(2*pi*x/P + phi)"


def hierarchy(groups: int) -> Family:
    return Family(
        f"hierarchy-{groups}",
        tuple(f"mu + tau*z{i}" for i in range(groups)),
        {"mu": Flat(-100, 100), "tau": Flat(0, 50)}
        | {f"z{i}": Normal(0, 1) for i in range(groups)},
        known(1, 50),
    )


# fmt: off
_PERIODS = [
    Family("nightly", SINE, dict(c=Flat(-50, 50), K=Flat(0, 50), P=Flat(0.7, 30), phi=PHASE),
           known(1, 50), nights(200), (15, 60)),
    Family("nightly-short", "K*sin(2*pi*x/P + phi)",
           dict(K=Flat(0, 50), P=LogFlat(0.3, 30), phi=PHASE), known(1, 50), nights(150), (15, 60)),
    Family("long-baseline", SINE,
           dict(c=Flat(-100, 100), K=Flat(0, 100), P=LogFlat(1, 1000), phi=PHASE,
                s=LogFlat(1, 100)), UNKNOWN, scattered(0, 1000), (20, 120)),
    Family("julian-dates", SINE, dict(c=Flat(-50, 50), K=Flat(0, 50), P=Flat(2, 50), phi=PHASE),
           known(2, 40), nights(120, first=2_459_000), (15, 60)),
    Family("weak-sine", "K*sin(w*x)", dict(K=Flat(-3, 3), w=Flat(0, 20), s=Flat(0, 5)),
           UNKNOWN, scattered(0, 20), (15, 100)),
    Family("even-aliases", "c + K*sin(2*pi*f*x + phi)",
           dict(c=Flat(-10, 10), K=Flat(0, 10), f=Flat(0.02, 1.5), phi=PHASE),
           known(0.2, 15), even(0, 49), (50, 50)),
    Family("two-planets", "c + K1*sin(2*pi*x/P1 + phi1) + K2*sin(2*pi*x/P2 + phi2)",
           dict(c=Flat(-50, 50)) | each("K1 K2", Flat(0, 50)) | each("P1 P2", LogFlat(2, 200))
           | each("phi1 phi2", PHASE), known(1, 30), nights(300), (30, 100)),
    Family("phase", "c + K*cos(2*x + phi)", dict(c=Flat(-10, 10), K=Flat(0, 10), phi=PHASE),
           known(0.2, 50), even(0, 10)),
    Family("periodic-dips", "b - d*exp(-(sin(pi*(x - t)/P)*P/pi)^2/0.02)",
           dict(b=Flat(0.5, 1.5), d=Flat(0, 0.1), P=Flat(2, 15), t=Flat(0, 2),
                s=LogFlat(1e-3, 0.1)), UNKNOWN, even(0, 30), (250, 400)),
    Family("damped", "A*exp(-x/t)*cos(w*x + phi) + c",
           dict(A=Flat(0, 10), t=LogFlat(0.5, 100), w=Flat(0.1, 15), phi=PHASE, c=Flat(-10, 10)),
           known(0.05, 10), even(0, 10), (50, 200)),
]

_LINES = [
    Family("peak-height", "n0*(A*exp(-x^2/9) + B)", each("A B", Flat(0, 20)),
           POISSON, even(-7, 7), fixed=dict(n0=LogFlat(0.02, 100))),
    Family("faint-line", f"b + {line('', 'w')}",
           dict(b=Flat(-100, 100), A=Flat(0, 20), m=Flat(0, 399), w=Flat(0.5, 3)),
           known(1, 10), even(0, 399), (400, 400)),
    Family("two-lines", f"{line(1, 1.2)} + {line(2, 1.2)}",
           each("A1 A2", Flat(0, 50)) | each("m1 m2", Flat(0, 99)),
           known(0.5, 30), even(0, 99), (100, 200)),
    Family("three-lines", " + ".join(line(i, 1.2) for i in (1, 2, 3)),
           each("A1 A2 A3", Flat(0, 50)) | each("m1 m2 m3", Flat(0, 99)),
           known(0.5, 30), even(0, 99), (100, 200)),
    Family("which-line", f"{line(1, 1.2)} + {line(2, 1.4)}",
           each("A1 A2", Flat(0, 50)) | each("m1 m2", Flat(0, 99)),
           known(0.3, 20), even(0, 99), (100, 200)),
    Family("two-free-lines", f"b + {line(1, 'w1')} + {line(2, 'w2')}",
           each("A1 A2", Flat(0, 50)) | each("m1 m2", Flat(0, 50)) | each("w1 w2", Flat(0.5, 5))
           | dict(b=Flat(-20, 20), s=LogFlat(0.3, 20)), UNKNOWN, even(0, 50), (60, 200)),
    Family("poisson-line", f"n0*(B + {line('', 'w')})",
           dict(B=Flat(0, 20), A=Flat(0, 100), m=Flat(600, 700), w=Flat(0.5, 10)),
           POISSON, even(600, 700), (80, 300), fixed=dict(n0=LogFlat(0.01, 10))),
    Family("binned-line", "B + N*exp(-(x - m)^2/(2*w^2))/(w*sqrt(2*pi))",
           dict(B=Flat(0, 100), N=LogFlat(1, 1e4), m=Flat(282, 293), w=Flat(0.1, 2)),
           POISSON, rows=(15, 60), columns=bins(280, 295),
           meant="B*(high - low) + N/2*(erf((high - m)/w/sqrt(2)) - erf((low - m)/w/sqrt(2)))"),
    Family("resonance-ghz", "b - A/(1 + ((x - f0)/g)^2)",
           dict(b=Flat(0, 2), A=Flat(-10, 10), f0=Flat(4e9, 6e9), g=LogFlat(1e4, 1e8),
                s=LogFlat(0.01, 1)),
           UNKNOWN, even(5.09e9, 5.11e9), (100, 300), keep=shows_a_feature),
    Family("line-in-metres", f"b + {line('', 'w')}",
           dict(b=Flat(0, 1e-15), A=Flat(-1e-15, 1e-15), m=Flat(6.5e-7, 6.6e-7),
                w=Flat(5e-11, 1e-9)), known(1e-17, 1e-15), even(6.5e-7, 6.6e-7), (100, 300)),
]

_DECAYS = [
    Family("lifetime", "1000*exp(-x/t)", dict(t=LogFlat(0.01, 1000)), POISSON, even(0, 10)),
    Family("decay-counts", "N*exp(-x/t) + B",
           dict(N=LogFlat(1, 1e5), t=Flat(0, 50), B=Flat(0, 100)), POISSON, even(0, 30)),
    Family("two-decays", "A1*exp(-x/t1) + A2*exp(-x/t2)",
           each("A1 A2", Flat(0, 20)) | each("t1 t2", LogFlat(0.1, 50)),
           known(0.02, 5), even(0, 20), (20, 150)),
    Family("cooling", "(a - c)*exp(-x/t) + c",
           dict(a=Flat(-200, 200), c=Flat(-200, 200), t=Flat(0, 5000), s=LogFlat(0.05, 50)),
           UNKNOWN, even(60, 1500), (10, 60)),
    Family("oral-dose", "100/V*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))",
           dict(V=Flat(0.1, 100), ka=LogFlat(0.01, 10), ke=LogFlat(0.01, 10)),
           known(0.01, 1), geometric(0.25, 24), (10, 20)),
    Family("stretched", "A*exp(-(x/t)^h)",
           dict(A=Flat(0, 10), t=LogFlat(0.1, 1000), h=Flat(0.2, 2), s=LogFlat(0.01, 3)),
           UNKNOWN, even(0, 50)),
]

_BREAKS = [
    Family("change-point", "a + (b - a)*step(x - t)",
           each("a b", Flat(0, 30)) | dict(t=Flat(1, 60)), POISSON, even(1, 60), (20, 120)),
    Family("two-steps", "a + d*(step(x - t1) - step(x - t2))",
           dict(a=Flat(-10, 10), d=Flat(0, 10), s=LogFlat(0.3, 15)) | each("t1 t2", Flat(0, 149)),
           UNKNOWN, even(0, 149), (30, 150)),
    Family("broken-stick", "a + b*x + d*max(x - t, 0)",
           dict(a=Flat(-20, 20), b=Flat(-5, 5), d=Flat(-5, 5), t=Flat(0.5, 9.5),
                s=LogFlat(0.1, 10)), UNKNOWN, even(0, 10), (15, 100)),
    Family("threshold", "A*step(x - x0)*sqrt(x - x0)",
           dict(A=Flat(-10, 10), x0=Flat(-10, 19), s=LogFlat(0.1, 20)),
           UNKNOWN, even(0, 19), (10, 60), meant="A*sqrt(max(x - x0, 0))"),
    Family("critical", "A*max(Tc - x, 0)^b",
           dict(A=Flat(0, 10), Tc=Flat(260, 400), b=Flat(0.05, 2)),
           known(0.05, 5), even(250, 330), (15, 60), keep=reaching(0, 100)),
]

_CURVES = [
    Family("power-law", "A*x^g", dict(A=LogFlat(1e-6, 1e6), g=Flat(-5, 5), s=Flat(0, 2)),
           LOGNORMAL, geometric(1, 1000)),
    Family("power-cutoff", "N*x^(-g)*exp(-x/Ec)",
           dict(N=LogFlat(1e-14, 1e-9), g=Flat(0, 4), Ec=Flat(1, 1000), s=LogFlat(0.03, 1)),
           LOGNORMAL, geometric(0.2, 50), (10, 40)),
    Family("hill-molar", "b + (t - b)/(1 + (x/EC)^h)",
           dict(b=Flat(-50, 50), t=Flat(0, 200), EC=LogFlat(1e-11, 1e-4), h=Flat(0.2, 5),
                s=Flat(0, 30)), UNKNOWN, doses(1e-10, 1e-5), (12, 40)),
    Family("hill-rising", "E*x^h/(EC^h + x^h)",
           dict(E=Flat(0, 200), EC=Flat(0, 1000), h=Flat(0.2, 5)),
           known(1, 60), doses(1, 1000), (10, 30)),
    Family("michaelis", "V*x/(K + x)", dict(V=Flat(0, 5000), K=Flat(0, 1000)),
           known(0.3, 30), geometric(0.5, 50), (10, 30)),
    Family("logistic", "K/(1 + exp(-r*(x - t)))",
           dict(K=Flat(0, 1000), r=Flat(0, 3), t=Flat(-10, 60), s=LogFlat(1, 300)),
           UNKNOWN, even(0, 40), (10, 60)),
    Family("dose-deaths", "trials/(1 + exp(-k*(log10(x) - m)))",
           dict(k=Flat(0, 20), m=Flat(-3, 3)),
           BINOMIAL, geometric(0.01, 100), (10, 20), columns=dict(trials=whole(3, 30))),
    Family("arrhenius", "A*exp(-Ea/(8.314*x))", dict(A=LogFlat(1, 1e30), Ea=Flat(0, 3e5)),
           known(1e-3, 0.3), even(300, 340), (10, 30), keep=reaching(0.1, 10)),
    Family("arrhenius-offset", "b + A*exp(-Ea/(8.314*x))",
           dict(b=Flat(-1, 1), A=LogFlat(1, 1e20), Ea=Flat(0, 2e5), s=LogFlat(0.01, 0.5)),
           UNKNOWN, even(300, 400), (10, 30), keep=reaching(3, 100)),
    Family("outbreak", "N*exp(r*x)", dict(N=LogFlat(0.1, 1000), r=Flat(-0.3, 0.3),
           k=LogFlat(0.3, 100)), OVERDISPERSED, even(0, 30), (15, 60)),
]

_REGRESSIONS = [
    Family("straight", "m*x + c", dict(m=Flat(-10, 10), c=Normal(0, 20), s=LogFlat(0.1, 100)),
           UNKNOWN, scattered(0, 10), (10, 400)),
    Family("cauchy-line", "m*x + c", dict(m=Flat(-10, 10), c=Flat(-50, 50)),
           cauchy(errors=(0.1, 30)), scattered(0, 10), (10, 40)),
    Family("student-curve", "a + b*x + c*x^2",
           each("a b c", Flat(-20, 20)) | dict(s=LogFlat(0.1, 100)),
           student("s"), scattered(-3, 3)),
    Family("errors-in-both", "m*x + c", dict(m=Flat(-10, 10), c=Flat(-50, 50), s=Flat(0, 5)),
           gaussian("sqrt(ey^2 + m^2*ex^2 + s^2)"), scattered(0, 10),
           columns=dict(ex=scattered(0.2, 0.6), ey=scattered(0.3, 1))),
    Family("time-stamps", "a + b*x", dict(a=Flat(-1e8, 1e8), b=Flat(-0.05, 0.05)),
           known(0.1, 10), even(1.7e9, 1.7e9 + 600)),
    Family("years-cubic", "a + b*x + c*x^2 + d*x^3",
           dict(a=Flat(-1e8, 1e8), b=Flat(-1e5, 1e5), c=Flat(-100, 100), d=Flat(-0.01, 0.01)),
           known(0.05, 5), even(1990, 2025), (12, 36)),
    hierarchy(4),
    hierarchy(7),
]

_COUNTS = [
    Family("counting", ("eff*S + B",),
           dict(S=Flat(0, 30), eff=Normal(1, 0.2, low=0), B=Normal(3, 1.5, low=0)), POISSON),
    Family("on-off", ("eff*S + B", "ratio*B"),
           dict(S=Flat(0, 20), B=Flat(0, 30), eff=Normal(0.8, 0.1, low=0),
                ratio=Normal(3, 0.5, low=0)), POISSON),
    Family("event-bump", "B/50 + S*exp(-(x - m)^2/(2*1.5^2))/(1.5*sqrt(2*pi))",
           dict(B=Flat(0, 300), S=Flat(0, 60), m=Flat(105, 145)),
           Events(100, 150), keep=lambda y: y.size >= 10),
    Family("event-lifetime", "N/t*exp(-x/t) + B/20",
           dict(N=Flat(0, 300), t=Flat(0.1, 10), B=Flat(0, 100)),
           Events(0, 20), keep=lambda y: y.size >= 10),
]
# fmt: on

FAMILIES = {
    family.name: family
    for family in (
        *_PERIODS,
        *_LINES,
        *_DECAYS,
        *_BREAKS,
        *_CURVES,
        *_REGRESSIONS,
        *_COUNTS,
        *APPLIED,
    )
}
