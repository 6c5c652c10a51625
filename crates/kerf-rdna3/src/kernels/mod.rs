//! The kernels of `tests/gpu`, each with seeded inputs and the results that the CPU computes from them.

mod arithmetic;
mod classic;
mod language;

use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::fault::{Result, fail};
use crate::number::Type;
use crate::{Argument, Device, Job, Statistics};

#[derive(Clone, Copy)]
enum Language {
    OpenCl,
    C,
    Hip,
}

/// A launch of a kernel, with what it must leave in its buffers.
pub struct Case {
    /// The kernel's name, with a suffix if the kernel has another case.
    pub name: String,
    /// The launch.
    pub job: Job,
    /// The contents of the buffers afterward, in the order of the arguments.
    pub expected: Vec<Vec<u8>>,
    language: Language,
}

/// Every case. Those of one kernel are next to each other.
pub fn all() -> Vec<Case> {
    let random = &mut Rng::with_seed(3);
    let mut cases = vec![
        classic::matrix_product(random),
        classic::reduction(random),
        classic::prefix_sum(random),
        classic::histogram(random),
        classic::mandelbrot(),
        classic::sha256(random),
        arithmetic::long_division(random),
        arithmetic::vectors(random),
        arithmetic::exponentials(random),
        language::objects(random),
        language::private_sort(random),
        language::calls(random),
        language::recursion(random),
        language::flat_pointers(random),
        language::lanes(random),
        language::tables(random),
        language::arguments(),
        language::atomics(random),
    ];
    for (kernel, format) in
        [("half_arithmetic", Type::F16), ("float_arithmetic", Type::F32), ("double_arithmetic", Type::F64)]
    {
        cases.extend([
            arithmetic::moderate_floats(kernel, format, random),
            arithmetic::extreme_floats(kernel, format, random),
        ]);
    }
    cases
}

impl Case {
    /// The file that defines the kernel.
    pub fn source(&self) -> PathBuf {
        let extension = match self.language {
            Language::OpenCl => "cl",
            Language::C => "c",
            Language::Hip => "hip",
        };
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../tests/gpu/{}.{extension}", self.job.kernel))
    }

    /// What clang needs to compile the source, apart from the level of optimization and the kind of output.
    pub fn clang_flags(&self) -> Vec<&'static str> {
        let flags = match self.language {
            Language::OpenCl => {
                "--target=amdgcn-amd-amdhsa -mcpu=gfx1100 -cl-std=CL2.0 -cl-fp32-correctly-rounded-divide-sqrt"
            }
            Language::C => "--target=amdgcn-amd-amdhsa -mcpu=gfx1100",
            Language::Hip => "--offload-arch=gfx1100 --offload-device-only --no-gpu-bundle-output -nogpuinc",
        };
        flags.split(' ').chain(["-nogpulib"]).collect()
    }

    /// Runs the kernel from a linked code object, and compares every buffer with the CPU's.
    pub fn run(&self, linked: &[u8]) -> Result<Statistics> {
        let mut device = Device::new();
        let code = device.load(linked)?;
        let outcome = self.job.run(&mut device, &code)?;
        for (index, (found, expected)) in outcome.buffers.iter().zip(&self.expected).enumerate() {
            let mut pairs = found.chunks(8).zip(expected.chunks(8)).enumerate();
            if let Some((chunk, (found, expected))) = pairs.find(|(_, (found, expected))| found != expected) {
                fail!(
                    "`{}` leaves {found:02x?} at offset {} of buffer {index}, not {expected:02x?}",
                    self.name,
                    8 * chunk
                );
            }
        }
        Ok(outcome.statistics)
    }

    fn new(kernel: &str, grid: [u32; 3], group: [u32; 3]) -> Self {
        let job = Job { kernel: kernel.to_owned(), grid, group, arguments: Vec::new() };
        Self { name: kernel.to_owned(), job, expected: Vec::new(), language: Language::OpenCl }
    }

    fn linear(kernel: &str, grid: usize, group: usize) -> Self {
        Self::new(kernel, [grid as u32, 1, 1], [group as u32, 1, 1])
    }

    fn value<T: Element>(mut self, value: T) -> Self {
        self.job.arguments.push(Argument::Value(value.bytes()));
        self
    }

    fn local(mut self, size: usize) -> Self {
        self.job.arguments.push(Argument::Local(size as u32));
        self
    }

    fn update<T: Element>(mut self, before: &[T], after: &[T]) -> Self {
        self.job.arguments.push(Argument::Buffer(before.iter().flat_map(T::bytes).collect()));
        self.expected.push(after.iter().flat_map(T::bytes).collect());
        self
    }

    fn input<T: Element>(self, elements: &[T]) -> Self {
        self.update(elements, elements)
    }

    /// A buffer of which the kernel must write every byte.
    fn output<T: Element>(self, elements: &[T]) -> Self {
        let after: Vec<u8> = elements.iter().flat_map(T::bytes).collect();
        self.update(&vec![0xa5; after.len()], &after)
    }
}

/// A value as the GPU stores it.
trait Element {
    fn bytes(&self) -> Vec<u8>;
}

macro_rules! elements {
    ($($number:ty),*) => {$(
        impl Element for $number {
            fn bytes(&self) -> Vec<u8> {
                self.to_le_bytes().to_vec()
            }
        }
    )*};
}
elements!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

impl<T: Element> Element for Vec<T> {
    fn bytes(&self) -> Vec<u8> {
        self.iter().flat_map(T::bytes).collect()
    }
}

fn draw<T>(count: usize, element: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(element).take(count).collect()
}
