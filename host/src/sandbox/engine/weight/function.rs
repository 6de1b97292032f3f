//! What one function costs to compile.

use wasmparser::{FuncValidator, FunctionBody, Operator, ValidatorResources};

use super::{Excess, FUNCTION, MAX_FUNCTION_STEPS};

/// What has been counted of a function so far.
#[derive(Default)]
struct Tally {
    /// The part that grows in step with the code.
    steps: u64,
    branches: u64,
    loops: u64,
    locals_written: u64,
    highest_stack: u64,
}

impl Tally {
    /// Any value may have to be carried along any branch, and through any loop.
    fn total(&self) -> u64 {
        let carried = (self.locals_written + self.highest_stack) * self.branches / 2;
        crowded(self.steps) + carried + self.loops * self.branches / 12
    }
}

/// What `steps` come to when they are all in one function: register allocation is slower than linear.
pub(super) fn crowded(steps: u64) -> u64 {
    steps.saturating_add(steps.saturating_mul(steps) / 2_000_000)
}

pub(super) fn steps(validator: &mut FuncValidator<ValidatorResources>, body: &FunctionBody) -> Result<u64, Excess> {
    let parameters = u64::from(validator.len_locals());
    validator.read_locals(&mut body.get_binary_reader())?;
    let mut is_written = vec![false; validator.len_locals() as usize];
    let steps = FUNCTION + 5 * parameters + is_written.len() as u64 / 4;
    let mut tally = Tally { steps, locals_written: parameters, ..Tally::default() };
    // The height of the control stack inside each loop that is open.
    let mut open_loops = Vec::new();
    // The same for each `try_table`, with the handlers that it and those around it have.
    let mut open_tries: Vec<(u32, u64)> = Vec::new();

    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        let (taken, given) = operator.operator_arity(validator).unwrap_or_default();
        validator.op(offset, &operator)?;
        let (values, stack) = (u64::from(taken + given), u64::from(validator.operand_stack_height()));
        let (mut steps, mut branches) = cost(&operator, values);
        let handlers = open_tries.last().map_or(0, |(_, handlers)| *handlers);
        if may_throw(&operator) {
            steps += 40 * handlers;
            branches += handlers;
        }
        tally.steps += steps + stack / 100;
        tally.branches += branches;
        tally.highest_stack = tally.highest_stack.max(stack);
        match operator {
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                tally.locals_written += u64::from(!std::mem::replace(&mut is_written[local_index as usize], true));
            }
            Operator::Loop { .. } => {
                open_loops.push(validator.control_stack_height());
                tally.loops += 1;
                tally.steps += (open_loops.len() as u64).pow(2) / 50;
            }
            Operator::TryTable { try_table } => {
                open_tries.push((validator.control_stack_height(), handlers + try_table.catches.len() as u64));
            }
            Operator::End
                if open_tries.last().is_some_and(|(inside, _)| *inside > validator.control_stack_height()) =>
            {
                open_tries.pop();
            }
            Operator::End if open_loops.last() > Some(&validator.control_stack_height()) => {
                open_loops.pop();
            }
            _ => {}
        }
        if tally.total() > MAX_FUNCTION_STEPS {
            return Err(Excess::Function(validator.index()));
        }
    }
    Ok(tally.total())
}

/// Each of these is a branch to every handler around it.
fn may_throw(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, Call { .. } | CallRef { .. } | CallIndirect { .. } | Throw { .. } | ThrowRef)
}

/// The steps and the branches that an operator becomes. It takes and gives `values` in all.
fn cost(operator: &Operator, values: u64) -> (u64, u64) {
    use Operator::*;
    match operator {
        LocalGet { .. } | LocalSet { .. } | LocalTee { .. } | I32Const { .. } | I64Const { .. } | Drop | Nop => (1, 0),
        Block { .. } | End => (3 + values, 0),
        Br { .. } | BrIf { .. } | If { .. } | Else | BrOnNull { .. } | BrOnNonNull { .. } => (15 + 3 * values, 1),
        BrTable { targets } => (15 + (u64::from(targets.len()) + 1) * (1 + values), u64::from(targets.len()) + 1),
        TryTable { try_table } => (15 + 200 * try_table.catches.len() as u64, try_table.catches.len() as u64),
        Throw { .. } => (300 + 20 * values, 2),
        ThrowRef => (60, 1),
        // Each has a check of the time limit.
        Loop { .. } => (150 + 3 * values, 2),
        Call { .. } | ReturnCall { .. } | CallRef { .. } | ReturnCallRef { .. } | Return => (5 + 5 * values, 0),
        CallIndirect { .. } | ReturnCallIndirect { .. } | TableGet { .. } => (100 + 5 * values, 1),
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } | MemoryGrow { .. } => (80, 1),
        TableCopy { .. } | TableFill { .. } | TableInit { .. } | TableGrow { .. } => (330, 4),
        RefFunc { .. } | TableSet { .. } | ElemDrop { .. } | DataDrop { .. } => (20, 0),
        _ => (4, 0),
    }
}
