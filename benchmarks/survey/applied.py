"""More families, as the laboratory and the observatory write them."""

# ruff: noqa: C408

from benchmarks.survey.designs import even, geometric, nights, scattered, whole
from benchmarks.survey.noises import BINOMIAL, LOGNORMAL, POISSON, student
from benchmarks.survey.parts import PHASE, UNKNOWN, each, known, line, reaching
from benchmarks.survey.priors import Flat, LogFlat
from benchmarks.survey.problem import Family

# fmt: off
_SPECTRA = [
    Family("redshift", "b + A1*exp(-(x - 4861*(1 + z))^2/200) + A2*exp(-(x - 5007*(1 + z))^2/200)",
           dict(b=Flat(-5, 5), z=Flat(0, 0.5)) | each("A1 A2", Flat(0, 10)),
           known(0.3, 5), even(4800, 7600), (300, 400)),
    Family("voigt", "b + A*voigt_k((x - m)/(w*sqrt(2)), g/(w*sqrt(2)))/w",
           dict(b=Flat(-5, 5), A=Flat(0, 50), m=Flat(-8, 8), w=Flat(0.1, 3), g=Flat(0, 3)),
           known(0.05, 3), even(-10, 10), (50, 150)),
    Family("fano", "b + A*(q + (x - m)/g)^2/(1 + ((x - m)/g)^2)",
           dict(b=Flat(-20, 20), A=Flat(-5, 5), q=Flat(-5, 5), m=Flat(510, 530), g=Flat(0.3, 5)),
           known(0.05, 5), even(500, 540), (60, 150)),
    Family("doublet", "b + A*(1/(1 + ((x - m)/g)^2) + 0.5/(1 + ((x - m - d)/g)^2))",
           dict(b=Flat(0, 50), A=Flat(0, 200), m=Flat(95, 105), d=Flat(-5, 5), g=Flat(0.2, 2)),
           POISSON, even(90, 110), (60, 150)),
    Family("four-lines", " + ".join(line(i, "w") for i in (1, 2, 3, 4)),
           each("A1 A2 A3 A4", Flat(0, 50)) | each("m1 m2 m3 m4", Flat(0, 99))
           | dict(w=Flat(0.8, 3)), known(0.5, 5), even(0, 99), (100, 200)),
    Family("sparse-line", f"B1*(1 - x/50) + B2*x/50 + {line('', 1.5)}",
           each("B1 B2", Flat(0, 2)) | dict(A=Flat(0, 6), m=Flat(0, 50)),
           POISSON, even(0, 50), (50, 100)),
    Family("line-on-parabola", f"a + b*x + c*x^2 + {line('', 'w')}",
           dict(a=Flat(-1e5, 1e5), b=Flat(-200, 200), c=Flat(-0.02, 0.02), A=Flat(0, 30),
                m=Flat(6520, 6600), w=Flat(1, 6)), known(0.5, 8), even(6500, 6620), (80, 200)),
    Family("robust-line", f"b + {line('', 'w')}",
           dict(b=Flat(-10, 10), A=Flat(-30, 30), m=Flat(0, 40), w=Flat(0.5, 6),
                s=LogFlat(0.2, 5)), student("s"), even(0, 40), (40, 120)),
    Family("slit", "b + A*(sin(k*(x - m))/(k*(x - m)))^2",
           dict(b=Flat(0, 5), A=Flat(0, 100), k=Flat(0.2, 6), m=Flat(-5, 5)),
           known(0.1, 10), even(-10, 10), (60, 200)),
    Family("planck", "A/(x^5*(exp(14388/(x*T)) - 1))",
           dict(A=LogFlat(1e-2, 1e8), T=Flat(100, 30000)),
           known(0.05, 5), geometric(0.5, 10), (8, 30), keep=reaching(5, 500)),
]

_WAVES = [
    Family("chirp", "A*sin(2*pi*(f*x + k*x^2/2) + phi)",
           dict(A=Flat(0, 5), f=Flat(0.1, 2), k=Flat(0, 0.2), phi=PHASE),
           known(0.3, 5), even(0, 10), (100, 200)),
    Family("harmonics", "c + A1*sin(w*x + phi1) + A2*sin(2*w*x + phi2)",
           dict(c=Flat(-5, 5), w=Flat(0.3, 6)) | each("A1 A2", Flat(0, 5))
           | each("phi1 phi2", PHASE), known(0.2, 4), scattered(0, 30), (30, 100)),
    Family("quadratures", "c + A*cos(2*pi*f*x) + B*sin(2*pi*f*x)",
           each("c A B", Flat(-10, 10)) | dict(f=Flat(0.01, 2), s=LogFlat(0.5, 20)),
           UNKNOWN, scattered(0, 50), (20, 100)),
    Family("epoch", "c + K*sin(2*pi*(x - t0)/P)",
           dict(c=Flat(-20, 20), K=Flat(0, 30), t0=Flat(0, 20), P=Flat(2, 20)),
           known(1, 20), nights(100), (20, 60)),
    Family("degrees", "K*cos((360*f*x + phi)*pi/180)",
           dict(K=Flat(-5, 5), f=Flat(10, 400), phi=Flat(-180, 180)),
           known(0.1, 5), even(0, 0.1), (100, 200)),
    Family("rabi", "trials*(0.5 - C/2*exp(-x/T)*cos(2*pi*f*x))",
           dict(C=Flat(0, 1), T=LogFlat(2e-7, 1e-4), f=Flat(1e5, 2e7)),
           BINOMIAL, even(0, 2e-6), (40, 100), columns=dict(trials=whole(20, 30))),
    Family("pulsed-counts", "R*(1 + a*sin(2*pi*f*x + phi))",
           dict(R=LogFlat(0.5, 30), a=Flat(0, 1), f=Flat(0.01, 0.45), phi=PHASE),
           POISSON, even(0, 149), (150, 150)),
]

_TRANSIENTS = [
    Family("eclipse", "b - d*step(w/2 - abs(x - t))",
           dict(b=Flat(0.9, 1.1), d=Flat(0, 0.03), t=Flat(0, 10), w=Flat(0.2, 3)),
           known(1e-3, 0.01), even(0, 10), (60, 200)),
    Family("microlens", "F*(u^2 + ((x - t)/T)^2 + 2)"
           "/sqrt((u^2 + ((x - t)/T)^2)*(u^2 + ((x - t)/T)^2 + 4)) + b",
           dict(F=Flat(0, 10), b=Flat(0, 10), u=Flat(0, 1.5), t=Flat(8020, 8180),
                T=LogFlat(2, 100)), known(0.05, 1), nights(200, first=8000), (50, 150)),
    Family("flare", "b + A*step(x - t)*(exp(-(x - t)/(r + d)) - exp(-(x - t)/r))",
           dict(b=Flat(-2, 2), A=Flat(0, 30), t=Flat(2, 30), r=Flat(0.2, 3), d=Flat(1, 20)),
           known(0.1, 3), even(0, 50), (60, 200)),
    Family("edge", "a + d/2*erfc((x - m)/(w*sqrt(2)))",
           dict(a=Flat(-10, 10), d=Flat(-10, 10), m=Flat(0, 20), w=LogFlat(0.01, 5),
                s=LogFlat(0.05, 3)), UNKNOWN, even(0, 20), (20, 100)),
    Family("two-changes", "a + (b - a)*step(x - t1) + (c - b)*step(x - t2)",
           each("a b c", Flat(0, 20)) | dict(t1=Flat(1900, 1950), t2=Flat(1950, 2000)),
           POISSON, even(1900, 2000), (50, 101)),
    Family("decays-offset", "c + A*(f*exp(-x/t1) + (1 - f)*exp(-x/t2))",
           dict(c=Flat(0, 20), A=LogFlat(100, 1e4), f=Flat(0, 1))
           | each("t1 t2", LogFlat(1e-10, 2e-8)), POISSON, even(0, 2.5e-8), (60, 200)),
]

_RESPONSES = [
    Family("broken-power", "A*min(x/k, 1)^(-g1)*max(x/k, 1)^(-g2)",
           dict(A=LogFlat(1e-15, 1e-9), k=LogFlat(1, 1000), s=LogFlat(0.03, 1))
           | each("g1 g2", Flat(-1, 4)), LOGNORMAL, geometric(1, 1000), (15, 60)),
    Family("saturation", "min(a + b*x, c)", dict(a=Flat(-5, 5), b=Flat(0, 5), c=Flat(0, 40)),
           known(0.1, 5), even(0, 10), (10, 40)),
    Family("gompertz", "K*exp(-b*exp(-r*x))",
           dict(K=Flat(0, 1000), b=LogFlat(1, 1000), r=Flat(0, 1), s=LogFlat(1, 50)),
           UNKNOWN, even(0, 30), (12, 50)),
    Family("impedance", "sqrt((Rs + R/(1 + (x*R*C)^2))^2 + (x*R^2*C/(1 + (x*R*C)^2))^2)",
           dict(Rs=Flat(0, 500), R=LogFlat(10, 1e6), C=LogFlat(1e-10, 1e-4), s=Flat(0, 0.2)),
           LOGNORMAL, geometric(1, 1e6), (15, 50)),
    Family("rational", "V*x/(K + x + x^2/I)",
           dict(V=Flat(0, 1000), K=LogFlat(0.1, 1000), I=LogFlat(0.1, 1000)),
           known(0.1, 10), geometric(0.2, 200), (10, 30)),
    Family("logit", "trials/(1 + exp(-(a + b*x + c*z + d*x*z)))",
           dict(a=Flat(-8, 8), b=Flat(-0.2, 0.2), c=Flat(-5, 5), d=Flat(-0.1, 0.1)),
           BINOMIAL, scattered(20, 70), (30, 200), columns=dict(trials=whole(1, 1), z=whole(0, 1))),
    Family("shared-rate", "(A1*(1 - z) + A2*z)*exp(-k*x) + c1*(1 - z) + c2*z",
           each("A1 A2 c1 c2", Flat(-10, 10)) | dict(k=LogFlat(0.01, 10), s=LogFlat(0.05, 3)),
           UNKNOWN, scattered(0, 10), (20, 80), columns=dict(z=whole(0, 1))),
]
# fmt: on

APPLIED = (*_SPECTRA, *_WAVES, *_TRANSIENTS, *_RESPONSES)
