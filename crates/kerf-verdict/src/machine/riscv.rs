//! RISC-V's features.

use super::features::{FeatureTable, Implication, RETIRED, SELECTED, TUNING, UNUSED};
use super::{FeatureSet, Restrictions, Row};
use crate::Verdict::{Harmless, Honoured, Refused};

pub(super) static RV32: FeatureTable = FeatureTable::new("RISC-V", ROWS, IMPLICATIONS, restrict).excluding("64bit");
pub(super) static RV64: FeatureTable = FeatureTable::new("RISC-V", ROWS, IMPLICATIONS, restrict).excluding("32bit");

fn restrict(features: &mut FeatureSet) -> Restrictions {
    Restrictions { widest_vector: features.has("zve32x").then_some(0), ..Restrictions::default() }
}

const ROWS: &[Row] = &[
    Row { names: "c m a zalrsc f d zba zbb zicond zifencei", verdict: SELECTED },
    Row {
        names: "forced-atomics",
        verdict: Honoured("atomic loads and stores are instructions, and updates call `__sync_val_compare_and_swap`"),
    },
    Row { names: "zfinx", verdict: Honoured("the rounding mode is the processor's, and libgcc computes floats") },
    Row {
        names: "zve32x",
        verdict: Honoured("vectors become scalars, and none may be passed to or from another module"),
    },
    Row { names: "zca ztso", verdict: Honoured("the object's flags say so") },
    Row {
        names: "reserve-x3 reserve-x4 reserve-x5 reserve-x7 reserve-x8 reserve-x9 reserve-x13 \
                reserve-x14 reserve-x15 reserve-x16 reserve-x17 reserve-x18 reserve-x19 reserve-x20 reserve-x21 \
                reserve-x22 reserve-x23 reserve-x24 reserve-x25 reserve-x26 reserve-x27 reserve-x28 reserve-x29 \
                reserve-x30",
        verdict: Honoured("code leaves the register alone, and a function that must pass a value in it is refused"),
    },
    Row {
        names: "reserve-x1 reserve-x2 reserve-x6 reserve-x10 reserve-x11 reserve-x12 reserve-x31",
        verdict: Refused("calls, frames and long sequences need this register"),
    },
    Row { names: "32bit 64bit i", verdict: Harmless("the triple already says so, and the other width is refused") },
    Row { names: "relax save-restore exact-asm", verdict: Harmless("it bears only on the size of code") },
    Row { names: "no-trailing-seq-cst-fence", verdict: Harmless("an extra fence is always right") },
    Row {
        names: "unaligned-scalar-mem unaligned-vector-mem zilsd-4byte-align permissive-zalrsc experimental",
        verdict: Harmless("it permits what Kerf does not do"),
    },
    Row { names: "e", verdict: Refused("Kerf needs all 32 registers") },
    Row {
        names: "experimental-zicfilp experimental-zicfiss",
        verdict: Refused("Kerf has no landing pads or shadow stack on RISC-V"),
    },
    Row { names: "tagged-globals", verdict: Refused("Kerf does not tag the addresses of globals") },
    Row {
        names: "experimental-rvm23u32 rva20s64 rva20u64 rva22s64 rva22u64 rva23s64 rva23u64 rvb23s64 rvb23u64 \
                rvi20u32 rvi20u64",
        verdict: Honoured("it stands for other features"),
    },
    Row {
        names: "b experimental-p experimental-smpmpmt experimental-svukte experimental-xrivosvisni \
                experimental-xrivosvizip experimental-xsfmclic experimental-xsfsclic experimental-zibi \
                experimental-zvbc32e experimental-zvfbfa experimental-zvfofp8min experimental-zvkgs \
                experimental-zvqdotq h q sdext sdtrig sha shcounterenw shgatpa shlcofideleg shtvala shvsatpa \
                shvstvala shvstvecd smaia smcdeleg smcntrpmf smcsrind smctr smdbltrp smepmp smmpm smnpm smrnmi \
                smstateen ssaia ssccfg ssccptr sscofpmf sscounterenw sscsrind ssctr ssdbltrp ssnpm sspm ssqosid \
                ssstateen ssstrict sstc sstvala sstvecd ssu64xl supm svade svadu svbare svinval svnapot svpbmt \
                svvptc v xandesbfhcvt xandesperf xandesvbfhcvt xandesvdot xandesvpackfph xandesvsinth \
                xandesvsintload xcvalu xcvbi xcvbitmanip xcvelw xcvmac xcvmem xcvsimd xmipscbop xmipscmov \
                xmipsexectl xmipslsp xqccmp xqci xqcia xqciac xqcibi xqcibm xqcicli xqcicm xqcics xqcicsr xqciint \
                xqciio xqcilb xqcili xqcilia xqcilo xqcilsm xqcisim xqcisls xqcisync xsfcease xsfmm128t xsfmm16t \
                xsfmm32a16f xsfmm32a32f xsfmm32a8f xsfmm32a8i xsfmm32t xsfmm64a64f xsfmm64t xsfmmbase xsfvcp \
                xsfvfbfexp16e xsfvfexp16e xsfvfexp32e xsfvfexpa xsfvfexpa64e xsfvfnrclipxfqf xsfvfwmaccqqq \
                xsfvqmaccdod xsfvqmaccqoq xsifivecdiscarddlone xsifivecflushdlone xsmtvdot xtheadba xtheadbb \
                xtheadbs xtheadcmo xtheadcondmov xtheadfmemidx xtheadmac xtheadmemidx xtheadmempair xtheadsync \
                xtheadvdot xventanacondops xwchc za128rs za64rs zaamo zabha zacas zalasr zama16b zawrs zbc zbkb zbkc \
                zbkx zbs zcb zcd zce zcf zclsd zcmop zcmp zcmt zdinx zfa zfbfmin zfh zfhmin zhinx zhinxmin zic64b \
                zicbom zicbop zicboz ziccamoa ziccamoc ziccif zicclsm ziccrse zicntr zicsr zihintntl zihintpause \
                zihpm zilsd zimop zk zkn zknd zkne zknh zkr zks zksed zksh zkt zmmul zvbb zvbc zve32f zve64d zve64f \
                zve64x zvfbfmin zvfbfwma zvfh zvfhmin zvkb zvkg zvkn zvknc zvkned zvkng zvknha zvknhb zvks zvksc \
                zvksed zvksg zvksh zvkt zvl1024b zvl128b zvl16384b zvl2048b zvl256b zvl32768b zvl32b zvl4096b \
                zvl512b zvl64b zvl65536b zvl8192b",
        verdict: UNUSED,
    },
    Row {
        names: "add-load-fusion addi-load-fusion andes45 auipc-addi-fusion auipc-load-fusion bfext-fusion \
                conditional-cmv-fusion disable-latency-sched-heuristic disable-misched-load-clustering \
                disable-misched-store-clustering disable-postmisched-load-clustering \
                disable-postmisched-store-clustering dlen-factor-2 enable-vsetvli-sched-heuristic ld-add-fusion \
                log-vrgather lui-addi-fusion lui-load-fusion mips-p8700 no-default-unroll no-sink-splat-operands \
                optimized-nf2-segment-load-store optimized-nf3-segment-load-store optimized-nf4-segment-load-store \
                optimized-nf5-segment-load-store optimized-nf6-segment-load-store optimized-nf7-segment-load-store \
                optimized-nf8-segment-load-store optimized-zero-stride-load predictable-select-expensive \
                prefer-vsetvli-over-read-vlenb prefer-w-inst shifted-zextw-fusion short-forward-branch-ialu \
                short-forward-branch-iload short-forward-branch-iminmax short-forward-branch-imul shxadd-load-fusion \
                sifive7 single-element-vec-fp64 use-postra-scheduler ventana-veyron vl-dependent-latency \
                vxrm-pipeline-flush zexth-fusion zextw-fusion",
        verdict: TUNING,
    },
    Row { names: "fast-unaligned-access short-forward-branch-opt", verdict: RETIRED },
];

const IMPLICATIONS: &[Implication] = &[
    ("experimental-rvm23u32", "32bit b i m zce zcmop zicbop zicond zihintntl zihintpause zimop"),
    ("rvi20u32", "32bit i"),
    (
        "rvb23s64",
        "64bit a b c d i m ssccptr sscofpmf sscounterenw sstc sstvala sstvecd ssu64xl svade svbare svinval \
            svnapot svpbmt za64rs zawrs zcb zcmop zfa zic64b zicbom zicbop zicboz ziccamoa ziccif zicclsm ziccrse \
            zicntr zicond zifencei zihintntl zihintpause zihpm zimop zkt",
    ),
    (
        "rva22s64",
        "64bit a b c d i m ssccptr sscounterenw sstvala sstvecd svade svbare svinval svpbmt za64rs zfhmin zic64b \
            zicbom zicbop zicboz ziccamoa ziccif zicclsm ziccrse zicntr zifencei zihintpause zihpm zkt",
    ),
    (
        "rvb23u64",
        "64bit a b c d i m za64rs zawrs zcb zcmop zfa zic64b zicbom zicbop zicboz ziccamoa ziccif zicclsm ziccrse \
            zicntr zicond zihintntl zihintpause zihpm zimop zkt",
    ),
    (
        "rva22u64",
        "64bit a b c d i m za64rs zfhmin zic64b zicbom zicbop zicboz ziccamoa ziccif zicclsm ziccrse zicntr \
            zihintpause zihpm zkt",
    ),
    (
        "rva23s64",
        "64bit a b c i m sha ssccptr sscofpmf sscounterenw ssnpm sstc sstvala sstvecd ssu64xl supm svade svbare \
            svinval svnapot svpbmt v za64rs zawrs zcb zcmop zfa zfhmin zic64b zicbom zicbop zicboz ziccamoa ziccif \
            zicclsm ziccrse zicntr zicond zifencei zihintntl zihintpause zihpm zimop zkt zvbb zvfhmin zvkt",
    ),
    (
        "rva23u64",
        "64bit a b c i m supm v za64rs zawrs zcb zcmop zfa zfhmin zic64b zicbom zicbop zicboz ziccamoa ziccif \
            zicclsm ziccrse zicntr zicond zihintntl zihintpause zihpm zimop zkt zvbb zvfhmin zvkt",
    ),
    (
        "rva20s64",
        "64bit a c d i m ssccptr sstvala sstvecd svade svbare za128rs ziccamoa ziccif zicclsm ziccrse zicntr \
            zifencei",
    ),
    ("rva20u64", "64bit a c d i m za128rs ziccamoa ziccif zicclsm ziccrse zicntr"),
    ("rvi20u64", "64bit i"),
    ("q", "d"),
    ("zcd", "d zca"),
    ("zve64d", "d zve64f"),
    ("d xandesbfhcvt xandesvpackfph zfa zfbfmin zfhmin", "f"),
    ("zcf", "f zca"),
    ("zve32f", "f zve32x"),
    ("sha", "h shcounterenw shgatpa shtvala shvsatpa shvstvala shvstvecd ssstateen"),
    ("smctr ssctr", "sscsrind"),
    ("xtheadvdot", "v"),
    (
        "xqci",
        "xqcia xqciac xqcibi xqcibm xqcicli xqcicm xqcics xqcicsr xqciint xqciio xqcilb xqcili xqcilia xqcilo \
            xqcilsm xqcisim xqcisls xqcisync",
    ),
    ("xsfmm32a8i", "xsfmmbase"),
    ("xsfmm32a16f xsfmm32a32f xsfmm32a8f", "xsfmmbase zve32f"),
    ("xsfmm64a64f", "xsfmmbase zve64d"),
    ("xsfmm32t", "xsfmmbase zvl128b"),
    ("xsfmm64t", "xsfmmbase zvl256b"),
    ("xsfmm128t", "xsfmmbase zvl512b"),
    ("xsfmm16t", "xsfmmbase zvl64b"),
    ("xsfvfexpa64e", "xsfvfexpa zve64d"),
    ("zabha zacas", "zaamo"),
    ("a", "zaamo zalrsc"),
    ("b", "zba zbb zbs"),
    ("zkn", "zbkb zbkc zbkx zknd zkne zknh"),
    ("zks", "zbkb zbkc zbkx zksed zksh"),
    (
        "c xqccmp xqciac xqcibi xqcibm xqcicm xqciint xqcilb xqcili xqcilia xqcilo xqcisim xqcisync xwchc zcb \
            zcmop zcmp",
        "zca",
    ),
    ("zcmt", "zca zicsr"),
    ("zclsd", "zca zilsd"),
    ("zce", "zcb zcmp zcmt"),
    ("experimental-zvfbfa", "zfbfmin zve32f"),
    ("zvfbfwma", "zfbfmin zvfbfmin"),
    ("zfh", "zfhmin"),
    ("zvfh", "zfhmin zvfhmin"),
    ("zdinx zhinxmin", "zfinx"),
    ("zhinx", "zhinxmin"),
    ("experimental-zicfilp f smdbltrp ssdbltrp zfinx zicntr zihpm", "zicsr"),
    ("experimental-zicfiss", "zicsr zimop"),
    ("zve32x", "zicsr zvl32b"),
    ("zk", "zkn zkr zkt"),
    ("m", "zmmul"),
    ("zvknc", "zvbc zvkn"),
    ("zvksc", "zvbc zvks"),
    ("experimental-zvfofp8min xandesvbfhcvt xsfvfexp32e xsfvfexpa xsfvfnrclipxfqf xsmtvdot zvfbfmin zvfhmin", "zve32f"),
    ("zve64f", "zve32f zve64x"),
    (
        "experimental-zvbc32e experimental-zvqdotq xandesvdot xandesvsinth xandesvsintload xsfmmbase xsfvcp zvkb \
            zvkg zvkned zvknha zvksed zvksh",
        "zve32x",
    ),
    ("xsfvqmaccdod", "zve32x zvl128b"),
    ("xsfvqmaccqoq", "zve32x zvl256b"),
    ("zve64x", "zve32x zvl64b"),
    ("v", "zve64d zvl128b"),
    ("zvbc zvknhb", "zve64x"),
    ("xsfvfwmaccqqq", "zvfbfmin zvl128b"),
    ("xsfvfexp16e", "zvfh"),
    ("zvbb", "zvkb"),
    ("zvkn", "zvkb zvkned zvknhb zvkt"),
    ("zvks", "zvkb zvksed zvksh zvkt"),
    ("experimental-zvkgs", "zvkg"),
    ("zvkng", "zvkg zvkn"),
    ("zvksg", "zvkg zvks"),
    ("zvl2048b", "zvl1024b"),
    ("zvl256b", "zvl128b"),
    ("zvl32768b", "zvl16384b"),
    ("zvl4096b", "zvl2048b"),
    ("zvl512b", "zvl256b"),
    ("zvl65536b", "zvl32768b"),
    ("zvl64b", "zvl32b"),
    ("zvl8192b", "zvl4096b"),
    ("zvl1024b", "zvl512b"),
    ("zvl128b", "zvl64b"),
    ("zvl16384b", "zvl8192b"),
];
