//! The code model: how far apart code and data may be.

use kerf_ir::{CodeModel, LargeData, ModuleSettings, RelocationModel};

use super::Machine;
use crate::{Format, Options};

/// The largest variable that the medium model keeps near the code, unless the module says otherwise.
const MEDIUM_THRESHOLD: u64 = 1 << 16;

impl Machine {
    /// The model of the options, or if that is the default, the module's. Kerf's loader keeps an object together and
    /// reaches all else through a table, so code for it needs no other than the small one.
    pub(super) fn code_model(
        &self,
        settings: &ModuleSettings,
        options: &Options,
    ) -> Result<(CodeModel, Option<LargeData>), String> {
        let (models, machine) = (&self.description().identity, self.name());
        let model = match options.code_model {
            _ if options.format == Format::Loadable => return Ok((CodeModel::Small, None)),
            CodeModel::Small => settings.code_model.unwrap_or(CodeModel::Small),
            asked => asked,
        };
        if model != CodeModel::Small
            && !models.code_models.contains(&model)
            && !models.fixed_code_models.contains(&model)
        {
            return Err(format!("`{machine}` has no `{}` code model", model.name()));
        }
        if models.fixed_code_models.contains(&model) && options.relocation_model != RelocationModel::Static {
            return Err(format!("the `{}` code model of `{machine}` is not position-independent", model.name()));
        }
        let threshold = match model {
            CodeModel::Medium => Some(settings.large_data_threshold.unwrap_or(MEDIUM_THRESHOLD)),
            CodeModel::Large => Some(settings.large_data_threshold.unwrap_or(0)),
            CodeModel::Tiny | CodeModel::Small | CodeModel::Kernel => None,
        };
        Ok((model, self.description().object.has_large_data.then_some(LargeData { threshold })))
    }
}
