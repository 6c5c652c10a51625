//! A launch with all its data, which can be written as JSON. Bytes are strings of hexadecimal digits there.

use serde::{Deserialize, Serialize};

use crate::fault::Result;
use crate::{Code, Device, Statistics};

/// A kernel with its shape and its arguments.
#[derive(Clone, Deserialize, Serialize)]
pub struct Job {
    /// The kernel's name.
    pub kernel: String,
    /// The size of the grid, in work-items.
    pub grid: [u32; 3],
    /// The size of a work-group.
    pub group: [u32; 3],
    /// Those that are not hidden.
    pub arguments: Vec<Argument>,
}

/// What is passed to a kernel.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Argument {
    /// These bytes.
    Value(#[serde(with = "hex")] Vec<u8>),
    /// The address of a new buffer with these bytes.
    Buffer(#[serde(with = "hex")] Vec<u8>),
    /// The address of so many bytes of local memory.
    Local(u32),
}

/// What a job leaves.
pub struct Outcome {
    /// What it executed.
    pub statistics: Statistics,
    /// The contents of its buffers, in the order of the arguments.
    pub buffers: Vec<Vec<u8>>,
}

impl Job {
    /// Makes the buffers, launches the kernel and reads the buffers back.
    pub fn run(&self, device: &mut Device, code: &Code) -> Result<Outcome> {
        let (mut values, mut buffers) = (Vec::new(), Vec::new());
        for argument in &self.arguments {
            values.push(match argument {
                Argument::Value(bytes) => bytes.clone(),
                Argument::Local(size) => size.to_le_bytes().to_vec(),
                Argument::Buffer(bytes) => {
                    let address = device.buffer(bytes);
                    buffers.push((address, bytes.len()));
                    address.to_le_bytes().to_vec()
                }
            });
        }
        let values: Vec<_> = values.iter().map(Vec::as_slice).collect();
        let statistics = device.launch(code, &self.kernel, self.grid, self.group, &values)?;
        let buffers = buffers.into_iter().map(|(address, length)| device.read(address, length).map(<[u8]>::to_vec));
        Ok(Outcome { statistics, buffers: buffers.collect::<Result<_>>()? })
    }
}
