// Generated from the server's OpenAPI schema by `python -m tests.web.api_types`. Do not edit.

export type AnySchema =
  | AnalysisView
  | Arrival
  | Box
  | BoxDrift
  | ChangeCounts
  | ChangeGroup
  | CheckDocument
  | Comment
  | Comparison
  | CostComparison
  | Costs
  | Credentials
  | DataColumn
  | DepartureView
  | Details
  | DiffChange
  | DiffCosts
  | DiffDifference
  | DiffDocument
  | DiffDrift
  | DiffLayerPair
  | DiffLayers
  | DiffLine
  | DiffModel
  | DiffNode
  | DiffRefusal
  | DiffScope
  | DiffScopeDrift
  | DiffUncompared
  | DiffValues
  | DiffWeightDrift
  | Difference
  | Edge
  | Example
  | ExportRequest
  | FindingView
  | GraphDifference
  | GraphFinding
  | GraphOutput
  | GraphTotals
  | GraphVariant
  | Health
  | Hit
  | Import
  | Link
  | Marks
  | MarksRequest
  | Me
  | Member
  | MemberEdit
  | MemoryPoint
  | MemoryTensor
  | MemoryView
  | ModelEdit
  | ModelItem
  | ModelList
  | Movement
  | NewComment
  | NewProject
  | NewShare
  | NewToken
  | NewUser
  | NewView
  | NonFinite
  | OpType
  | Operand
  | OperatorDoc
  | OutlineAnswer
  | Overview
  | OwnData
  | PasswordChange
  | Pattern
  | PeakTensor
  | Problem
  | Progress
  | Project
  | ProjectEdit
  | ProjectList
  | Quantization
  | Row
  | RunCulprit
  | RunDiff
  | RunDocument
  | RunEvent
  | RunInput
  | RunOperator
  | RunOutput
  | RunPaired
  | RunParents
  | RunRefusal
  | RunStep
  | RunTensor
  | SavedView
  | ScopeView
  | ScopesRequest
  | SearchRequest
  | SearchResult
  | SeenBox
  | SeenModel
  | SeenProject
  | Setup
  | Share
  | ShareSecret
  | Shared
  | StartInfo
  | SummaryDocument
  | SummaryMemory
  | SummaryOperatorType
  | SummaryScope
  | Tag
  | Tensor
  | TensorDetails
  | Terminals
  | Token
  | TraceRequest
  | Uncompared
  | Upload
  | User
  | UserEdit
  | VariantView
  | VarietyView
  | WantedOfFile
  | WantedPieces
  | WantedWalk
  | WeightSummary
  | Opscope_Bundle_Documents_MemorySchema__SummaryOperator
  | Opscope_Bundle_Documents_Reports__SummaryOperator;

/**
 * What analysis says about the whole model, for one binding of its symbols.
 */
export interface AnalysisView {
  symbols: string[];
  sizes: [string, number][];
  shapes: [string, string][];
  totals: Costs;
  active_params?: number;
  memory: MemoryView;
  op_types: OpType[];
  findings: FindingView[];
  errors: number;
  warnings: number;
  tensors: number;
  complete_tensors: number;
  has_devices: boolean;
}
/**
 * None stands for a cost that needs symbols to be bound first.
 */
export interface Costs {
  params: number;
  weight_bytes: number;
  macs: number | null;
  activation_bytes: number | null;
  macs_formula?: string;
  activation_formula?: string;
  uncounted?: number;
  unsized?: number;
  unknown_weights?: number;
  constant_bytes?: number;
}
/**
 * What one run needs. None stands for a figure that needs symbols to be bound first.
 */
export interface MemoryView {
  weight_bytes: number;
  constant_bytes: number;
  kv_cache_bytes: number | null;
  kv_cache_bits?: number;
  kv_cache_formula?: string;
  peak_activation_bytes: number | null;
  total_bytes: number | null;
  unsized: number;
  kv_cache_unsized: number;
  steps: number;
  curve: MemoryPoint[];
  peak_tensors: MemoryTensor[];
}
export interface MemoryPoint {
  bytes: number;
  operator: Link;
}
export interface Link {
  id: string;
  kind: "op" | "input" | "output" | "weight" | "scope";
  name: string;
  op?: string;
  short_op?: string;
}
export interface MemoryTensor {
  name: string;
  dtype: string | null;
  shape: (number | string | null)[] | null;
  bytes: number;
  producer: Link;
}
export interface OpType {
  op: string;
  count: number;
  costs: Costs;
}
export interface FindingView {
  code: string;
  severity: "error" | "warning" | "info";
  message: string;
  node: string | null;
  name?: string;
}
export interface Arrival {
  weights: "stored" | "arriving" | "withheld";
  size: number;
  received: number;
  failure: string | null;
  /**
   * The whole files gave another graph than the one shown at first.
   */
  redrawn: boolean;
  /**
   * The caller is its sender, and so can resume it.
   */
  is_own: boolean;
  /**
   * Its files were chosen as a folder.
   */
  has_folders: boolean;
}
export interface Box {
  id: string;
  kind: "op" | "input" | "output" | "weight" | "scope";
  name: string;
  openable: boolean;
  op?: string;
  short_op?: string;
  category?:
    | "convolution"
    | "linear"
    | "attention"
    | "recurrent"
    | "embedding"
    | "normalization"
    | "activation"
    | "softmax"
    | "pooling"
    | "reduction"
    | "arithmetic"
    | "layout"
    | "quantization"
    | "dropout"
    | "control"
    | "loss"
    | "optimizer"
    | "data"
    | "other";
  rows?: Row[];
  more_rows?: number;
  tensor?: Tensor;
  origin?: "declared" | "inferred" | "repeat" | "group";
  detail?: string;
  block?:
    | "attention"
    | "rope"
    | "kv-cache"
    | "norm"
    | "activation"
    | "feed-forward"
    | "experts"
    | "router"
    | "patch-embedding"
    | "mask"
    | "positions";
  facts?: {
    [k: string]: boolean | number | string;
  };
  figures?: string;
  members?: number;
  parallel?: boolean;
  pattern?: Pattern;
  /**
   * @minItems 2
   * @maxItems 2
   */
  variant?: [number, string];
  ops?: number;
  params?: number;
  unknown_weights?: number;
  hidden?: number;
  costs?: Costs;
  dtype?: string;
  resolution?: (number | string | null)[];
  device?: string;
  errors?: number;
  warnings?: number;
  change?: "added" | "removed" | "changed";
  changes?: number;
  drift?: BoxDrift;
}
/**
 * A weight or constant, shown inside its consumer.
 */
export interface Row {
  id: string;
  slot: string;
  shape: (number | string | null)[] | null;
  preview?: string;
}
export interface Tensor {
  key: string;
  name: string;
  dtype: string | null;
  shape: (number | string | null)[] | null;
  container?: string;
  preview?: string;
  inferred?: boolean;
}
/**
 * Which members of a repeat are of which variant.
 */
export interface Pattern {
  labels: string[];
  members: number[];
}
/**
 * How far weights moved. The first two are sums of squares: of the changes, and of the old values.
 */
export interface BoxDrift {
  moved: number;
  before: number;
  measured: number;
  unmeasured: number;
}
export interface ChangeCounts {
  added: number;
  removed: number;
  changed: number;
}
/**
 * The same edit, in one place or many.
 */
export interface ChangeGroup {
  text: string;
  change: ("added" | "removed" | "changed") | ("replaced" | "renamed" | "values");
  count: number;
  places: Link[];
}
/**
 * `errors` and `warnings` count the entries of `findings`.
 */
export interface CheckDocument {
  schema_version: 1;
  format: string;
  errors: number;
  warnings: number;
  findings: GraphFinding[];
}
/**
 * Something wrong with the model, or worth knowing. `node` is the id of the node it concerns.
 */
export interface GraphFinding {
  code: string;
  severity: "error" | "warning" | "info";
  message: string;
  node: string | null;
}
export interface Comment {
  id: string;
  author: string | null;
  created: string;
  text: string;
  on: Link;
  /**
   * Whether its box has gone from the file. `on` then has no id.
   */
  lost: boolean;
  /**
   * The boxes that hold it or have it as a row, outermost first.
   */
  within: string[];
  deletable: boolean;
}
export interface Comparison {
  /**
   * @minItems 2
   * @maxItems 2
   */
  names: [string, string];
  verdict: "same" | "different" | "unknown";
  edits: ChangeCounts;
  replaced: number;
  nodes: ChangeCounts;
  groups: ChangeGroup[];
  unlisted: number;
  uncompared: Uncompared[];
  notes: string[];
  movement: Movement | null;
}
export interface Uncompared {
  aspect: "values" | "attributes" | "versions" | "files" | "format";
  count: number;
  text: string;
}
export interface Movement {
  total: BoxDrift;
  leads: boolean;
  cause: string;
  farthest: [Link, string, BoxDrift][];
}
export interface CostComparison {
  symbols: string[];
  shapes: [string, string][];
  errors: number;
  before: Costs;
  after: Costs;
}
export interface Credentials {
  name: string;
  password: string;
}
export interface DataColumn {
  name: string;
  unit: string;
  total: number;
  left_out: number;
  values: [string, number][];
}
export interface DepartureView {
  kind:
    | "shift"
    | "mask"
    | "precision"
    | "operator"
    | "attribute"
    | "constant"
    | "weight"
    | "body"
    | "added"
    | "removed"
    | "operand"
    | "wiring"
    | "index";
  what: string;
  where: string;
  value: string;
  usual: string;
  nodes: Link[];
}
/**
 * A node or scope in the side panel. A scope's operands are the tensors that cross its border.
 */
export interface Details {
  box: Box;
  ancestors: Link[];
  drawn_as: string;
  hidden_by: ("plumbing" | "shape" | "quantize" | "training") | null;
  path: string[];
  attributes: [string, unknown][];
  metadata: [string, string][];
  inputs: Operand[];
  outputs: Operand[];
  more_operands?: number;
  op_counts: [string, number][];
  calls: Link[];
  findings?: FindingView[];
  differences?: Difference[];
  variety?: VarietyView;
}
export interface Operand {
  slot: string;
  tensor: Tensor;
  ends: Link[];
  more_ends?: number;
  control?: boolean;
  stored?: string;
}
export interface Difference {
  what: string;
  before: string | null;
  after: string | null;
  /**
   * @minItems 2
   * @maxItems 2
   */
  nodes?: [Link[], Link[]];
}
export interface VarietyView {
  variants: VariantView[];
  more_variants: number;
  indices: DepartureView[];
  uncompared: string[];
}
export interface VariantView {
  number: number;
  label: string;
  count: number;
  members: Link[];
  departures: DepartureView[];
}
/**
 * `summary` is the position of its line in the document's `summary`.
 */
export interface DiffChange {
  kind: "op" | "input" | "output" | "weight";
  name: string;
  op: string | null;
  id_a: string | null;
  id_b: string | null;
  differences: DiffDifference[];
  summary: number;
  consequences: DiffNode[];
}
/**
 * `what`, `before` and `after` are text for people. Null is absent, or too large to show.
 */
export interface DiffDifference {
  aspect: "type" | "attribute" | "dtype" | "shape" | "wiring" | "value" | "name" | "version";
  what: string;
  before: string | null;
  after: string | null;
}
/**
 * An operator, input, output or weight. Its name and type are those in `b`, if it is there.
 */
export interface DiffNode {
  kind: "op" | "input" | "output" | "weight";
  name: string;
  op: string | null;
  id_a: string | null;
  id_b: string | null;
  differences: DiffDifference[];
}
/**
 * As in the graph JSON's `totals`.
 */
export interface DiffCosts {
  params: number | string;
  weight_bytes: number | string | null;
  macs: number | string | null;
  macs_formula?: string;
  unknown_weights?: number;
  uncounted?: number;
}
/**
 * What changed from model `a` to model `b`.
 *
 * The verdict is `unknown`, and `different` is null, if nothing was found to differ and something is
 * `uncompared`, unless structure alone was asked for.
 */
export interface DiffDocument {
  schema_version: 1;
  verdict: "same" | "different" | "unknown";
  different: boolean | null;
  structure_only: boolean;
  a: DiffModel;
  b: DiffModel;
  summary: DiffLine[];
  added: DiffChange[];
  removed: DiffChange[];
  changed: DiffChange[];
  renamed: DiffNode[];
  values: DiffValues[];
  scopes: DiffScope[];
  drift: DiffDrift | null;
  layers: DiffLayers | null;
  uncompared: DiffUncompared[];
  notes: string[];
  run?: RunDiff;
}
export interface DiffModel {
  format: string;
  totals: GraphTotals;
}
/**
 * Counts past 2^53 are strings. A cost is null where it is not known, or has a formula beside it.
 */
export interface GraphTotals {
  ops: number;
  params: number | string;
  active_params?: number | string;
  weight_bytes: number | string | null;
  macs: number | string | null;
  macs_formula?: string;
  activation_bytes: number | string | null;
  activation_formula?: string;
  uncounted: number | null;
  unsized: number | null;
  unknown_weights: number;
  constant_bytes: number | string | null;
}
/**
 * The same edit, made in `count` places. `step` says which of a converter's it is.
 */
export interface DiffLine {
  text: string;
  change: "added" | "removed" | "changed" | "renamed" | "values";
  count: number;
  step:
    | (
        | "precision"
        | "folded-norm"
        | "folded-shift"
        | "fused-activation"
        | "fused-bias"
        | "fused-sum"
        | "merged-layers"
        | "rewritten-block"
        | "quantization"
        | "layout"
        | "plumbing"
        | "constants"
        | "training"
        | "bodies"
      )
    | null;
}
/**
 * `largest_difference` is absolute, and null unless two finite numbers differ.
 */
export interface DiffValues {
  kind: "op" | "input" | "output" | "weight";
  name: string;
  op: string | null;
  id_a: string | null;
  id_b: string | null;
  differences: DiffDifference[];
  largest_difference: number | null;
}
/**
 * `path` has the names of the scopes around it, and then its own.
 */
export interface DiffScope {
  path: string[];
  a: DiffCosts;
  b: DiffCosts;
}
/**
 * How far the learned weights of `b` lie from their counterparts. `cause` says why one was not read.
 */
export interface DiffDrift {
  relative: number | null;
  measured: number;
  unmeasured: number;
  cause: string | null;
  scopes: DiffScopeDrift[];
  weights: DiffWeightDrift[];
}
/**
 * `in_repeat` marks the members of a repeat, such as layers.
 */
export interface DiffScopeDrift {
  relative: number | null;
  measured: number;
  unmeasured: number;
  path: string[];
  in_repeat: boolean;
}
export interface DiffWeightDrift {
  relative: number | null;
  measured: number;
  unmeasured: number;
  name: string;
  id_a: string | null;
  id_b: string;
}
/**
 * The layers that have weights, in two graphs of different formats.
 */
export interface DiffLayers {
  count_a: number;
  count_b: number;
  pairs: DiffLayerPair[];
}
/**
 * A layer that does the work of several is in a pair with each.
 */
export interface DiffLayerPair {
  id_a: string;
  id_b: string;
  name_a: string;
  name_b: string;
}
/**
 * `count` things that decide behaviour and could not be compared. `text` says why, for people.
 */
export interface DiffUncompared {
  aspect: "values" | "attributes" | "versions" | "files" | "format";
  count: number;
  text: string;
}
/**
 * Both models run on the same inputs. `culprits` has the worst first, and `steps` follows the data.
 */
export interface RunDiff {
  verdict: "same" | "different" | "unknown";
  runtime: string;
  seed: number;
  rtol: number;
  atol: number;
  dims: {
    [k: string]: number;
  };
  guessed_dims: string[];
  inputs: RunInput[];
  a: RunPaired;
  b: RunPaired;
  outputs: RunOutput[];
  culprits: RunCulprit[];
  steps: RunStep[];
  refused: DiffRefusal | null;
  notes: string[];
}
/**
 * `made` says how its values were made from the seed, and is null if they were given.
 */
export interface RunInput {
  name: string;
  dtype: string;
  shape: number[];
  count: number;
  minimum: number | null;
  maximum: number | null;
  mean: number | null;
  zeros: number;
  nans: number;
  infinities: number;
  over_float16: number;
  histogram: number[];
  id: string;
  source: "given" | "seed";
  made: string | null;
}
/**
 * Of the tensors that a model computes from its inputs, how many were compared.
 */
export interface RunPaired {
  paired: number;
  tensors: number;
}
/**
 * A name is null in the model that lacks the output. `agrees` is null where that cannot be told.
 */
export interface RunOutput {
  name_a: string | null;
  name_b: string | null;
  error: number | null;
  largest_difference: number | null;
  fault: ("shape" | "non-finite") | null;
  agrees: boolean | null;
}
/**
 * With all the operators of the step, in each model.
 */
export interface RunCulprit {
  id_a: string;
  id_b: string;
  name: string;
  op: string;
  tensor_a: string;
  tensor_b: string;
  depth: number;
  added_error: number | null;
  accumulated_error: number | null;
  largest_difference: number | null;
  fault: ("shape" | "non-finite") | null;
  ids_a: string[];
  ids_b: string[];
}
/**
 * A pair of tensors, and the operator of `b` that answers for what lies between them and earlier pairs.
 *
 * An error is relative, from 0 to 2, and null where it cannot be told. With a `fault` it is 2.
 */
export interface RunStep {
  id_a: string;
  id_b: string;
  name: string;
  op: string;
  tensor_a: string;
  tensor_b: string;
  depth: number;
  added_error: number | null;
  accumulated_error: number | null;
  largest_difference: number | null;
  fault: ("shape" | "non-finite") | null;
}
export interface DiffRefusal {
  id: string | null;
  name: string | null;
  op: string | null;
  message: string;
  model: "a" | "b";
}
/**
 * One tensor, or one node's control edges, as far as it concerns one scope.
 */
export interface Edge {
  tensor: Tensor;
  source: number | null;
  targets: number[];
  leaves: boolean;
  control?: boolean;
  joined?: boolean;
  change?: "added" | "removed" | "changed";
}
export interface Example {
  id: string;
  before: string | null;
  title: string;
  format: string;
  description: string;
}
export interface ExportRequest {
  to: "html" | "csv" | "md" | "json";
  /**
   * A box's id. Absent: everything.
   */
  scope?: string | null;
  /**
   * The query that a page opens with.
   */
  address?: string;
  theme?: ("light" | "dark") | null;
}
/**
 * One way in which members differ from a repeat's usual one. `nodes` are ids in one such member.
 */
export interface GraphDifference {
  kind:
    | "shift"
    | "mask"
    | "precision"
    | "operator"
    | "attribute"
    | "constant"
    | "weight"
    | "body"
    | "added"
    | "removed"
    | "operand"
    | "wiring"
    | "index";
  what: string;
  where: string;
  value: string;
  usual: string;
  nodes: string[];
}
/**
 * A tensor. Null is unknown; the shape `[]` is a scalar's. `container` describes a non-tensor.
 */
export interface GraphOutput {
  tensor: string;
  dtype: string | null;
  shape: (number | string | null)[] | null;
  origin: ("declared" | "inferred") | null;
  container?: string;
}
/**
 * Members of a repeat that are the same, by their positions among its children.
 */
export interface GraphVariant {
  label: string;
  members: number[];
  differences: GraphDifference[];
}
export interface Health {
  status: "ok";
}
export interface Hit {
  link: Link;
  scope: string;
}
export interface Import {
  /**
   * `hf://OWNER/NAME[@REVISION][/FILE]`, or its page's address.
   */
  id: string;
  /**
   * An id or a name. If unset, the caller's own.
   */
  project?: string;
}
/**
 * Which boxes of some open scopes a search or a trace touches.
 */
export interface Marks {
  total: number;
  counts: [string, number][];
}
/**
 * Give either `search` or `trace`.
 */
export interface MarksRequest {
  scopes: string[];
  search?: SearchRequest | null;
  trace?: TraceRequest | null;
}
export interface SearchRequest {
  q: string;
  regex?: boolean;
}
export interface TraceRequest {
  id: string;
  direction: "up" | "down" | "between";
  to?: string | null;
}
export interface Me {
  /**
   * Whether this server requires sign-in.
   */
  accounts: boolean;
  user: User | null;
  sso: boolean;
  /**
   * Whether the first administrator has yet to be created.
   */
  needs_setup: boolean;
}
export interface User {
  name: string;
  admin: boolean;
  disabled: boolean;
  /**
   * False for one who signs in only by single sign-on.
   */
  has_password: boolean;
}
export interface Member {
  name: string;
  role: "viewer" | "editor" | "admin";
}
export interface MemberEdit {
  name: string;
  role: "viewer" | "editor" | "admin";
  /**
   * Their role as last seen. If it has changed: 409.
   */
  expected?: ("viewer" | "editor" | "admin") | "none" | null;
}
/**
 * What is left out stays as it is.
 */
export interface ModelEdit {
  name?: string | null;
  description?: string | null;
  tags?: string[] | null;
  /**
   * The id or name of the project to move it to.
   */
  project?: string | null;
  /**
   * Beside those it has by then.
   *
   * @maxItems 32
   */
  add_tags?: string[];
  /**
   * @maxItems 32
   */
  remove_tags?: string[];
  expected?: SeenModel;
}
export interface SeenModel {
  name?: string | null;
  description?: string | null;
  tags?: string[] | null;
  /**
   * Its id.
   */
  project?: string | null;
}
export interface ModelItem {
  id: string;
  name: string;
  /**
   * Null for a file read in place that has not been opened yet.
   */
  format: string | null;
  /**
   * Bytes, of all its files.
   */
  size: number;
  /**
   * Operators. Null when `format` is.
   */
  ops: number | null;
  /**
   * When it was uploaded or, if read in place, last changed.
   */
  created: string;
  /**
   * False for a file read in place, and for a mere viewer.
   */
  deletable: boolean;
  /**
   * Its project's id. Null for a file read in place.
   */
  project: string | null;
  project_name: string | null;
  description: string;
  tags: string[];
  /**
   * Uploads of one name to one project are numbered from 1.
   */
  version: number;
  /**
   * The id of the version before.
   */
  previous: string | null;
  /**
   * How many versions of it are outside the trash.
   */
  versions: number;
  /**
   * Who uploaded it, on a server with accounts.
   */
  owner: string | null;
  /**
   * Its `hf://` id with the commit, if it was opened by one.
   */
  origin: string | null;
  /**
   * `arriving`: only the graph is here so far. `withheld`: only the graph was sent.
   */
  weights: "stored" | "arriving" | "withheld";
  trashed: string | null;
  /**
   * How many versions went to the trash at once, with this one.
   */
  trashed_versions: number;
  /**
   * The caller's. Null for the holder of a share link.
   */
  role: ("viewer" | "editor" | "admin") | null;
}
export interface ModelList {
  items: ModelItem[];
  total: number;
}
export interface NewComment {
  /**
   * The id of a node or scope.
   */
  box: string;
  /**
   * The box as the page shows it.
   */
  expected?: SeenBox | null;
  text: string;
}
export interface SeenBox {
  name: string;
  op?: string | null;
}
export interface NewProject {
  name: string;
  description?: string;
}
export interface NewShare {
  days: number;
  /**
   * The view that the link opens: the viewer's address after the `?`.
   */
  query?: string;
}
export interface NewToken {
  label: string;
}
export interface NewUser {
  name: string;
  password: string;
  admin?: boolean;
}
export interface NewView {
  name: string;
  /**
   * The viewer's address after the `?`.
   */
  query: string;
}
/**
 * `cause` says where the first such value is: in the operator's result, or in the tensor `origin`.
 */
export interface NonFinite {
  id: string;
  name: string;
  op: string;
  tensor: string;
  nans: number;
  infinities: number;
  cause: "operator" | "mask" | "weight" | "input";
  origin: string | null;
}
export interface OperatorDoc {
  title: string;
  text: string;
  inputs: [string, string][];
  outputs: [string, string][];
  attributes: [string, string][];
}
export interface OutlineAnswer {
  wanted?: WantedPieces | null;
  /**
   * Takes the whole files.
   */
  upload?: Upload | null;
  /**
   * With `graph_only`.
   */
  model?: ModelItem | null;
}
export interface WantedPieces {
  token: string;
  files: WantedOfFile[];
  small_bytes: number;
  /**
   * If the pieces come to more, send the model whole.
   */
  most_bytes: number;
}
export interface WantedOfFile {
  file: number;
  /**
   * Each is an offset and a length.
   */
  ranges: [number, number][];
  walks: WantedWalk[];
}
/**
 * A protobuf message, of which all is wanted but the tensor data of more than `small_bytes`.
 */
export interface WantedWalk {
  start: number;
  end: number;
  /**
   * For each kind of message, outermost first: by tag, a field's kind; -1 is data, -2 text.
   */
  layout: {
    [k: string]: number;
  }[];
}
export interface Upload {
  id: string;
  size: number;
  /**
   * Of the next byte to send. It reaches `size` once the model is stored.
   */
  offset: number;
  state: "sending" | "stored" | "failed";
  failure: string | null;
  /**
   * Its id, from when its graph can be seen.
   */
  model: string | null;
  expires: string;
}
/**
 * All that the first picture needs.
 */
export interface Overview {
  format: string;
  format_title: string;
  has_documentation: boolean;
  provenance: "file" | "derived" | "names";
  provenance_reason: string;
  architecture: string[];
  ops: number;
  params: number;
  unknown_weights: number;
  metadata: [string, string][];
  findings: FindingView[];
  graphs: Link[];
  terminals: Terminals;
  noise: ["plumbing" | "shape" | "quantize" | "training", number][];
  hide: ("plumbing" | "shape" | "quantize" | "training")[];
  open: string[];
  unframed: string[];
  scopes: ScopeView[];
}
/**
 * The main graph's first inputs and outputs, whichever scopes they are drawn in.
 */
export interface Terminals {
  inputs: Box[];
  outputs: Box[];
  more_inputs: number;
  more_outputs: number;
}
/**
 * The direct children of a scope, and the edges that cross any child's border.
 */
export interface ScopeView {
  id: string;
  boxes: Box[];
  edges: Edge[];
}
/**
 * A user's values by node, from a profile or a table.
 */
export interface OwnData {
  columns: DataColumn[];
  rows: number;
  matched: number;
  unmatched: string[];
}
export interface PasswordChange {
  current: string;
  new: string;
  /**
   * Otherwise the account's API tokens are revoked.
   */
  keep_tokens?: boolean;
}
export interface PeakTensor {
  tensor: string;
  dtype: string | null;
  shape: (number | string | null)[] | null;
  bytes: number | string;
  from: string;
}
/**
 * An error, as RFC 9457 describes it.
 */
export interface Problem {
  title: string;
  status: number;
  /**
   * One line that names the cause.
   */
  detail: string;
  /**
   * Names the cause, for some of the library's refusals.
   */
  code?: string | null;
  /**
   * With a `code`: what `detail` is about.
   */
  values?: {
    [k: string]: string;
  } | null;
}
export interface Progress {
  /**
   * `idle` means that nothing is under way: not yet, or not any more.
   */
  stage: ("queued" | "reading" | "structuring" | "writing") | ("idle" | "receiving" | "storing");
  /**
   * The share of this stage, from 0 to 1, where it is known.
   */
  done: number | null;
}
export interface Project {
  id: string;
  name: string;
  description: string;
  /**
   * The caller's. Without accounts, always `admin`.
   */
  role: "viewer" | "editor" | "admin";
  models: number;
}
/**
 * What is left out stays as it is.
 */
export interface ProjectEdit {
  name?: string | null;
  description?: string | null;
  expected?: SeenProject;
}
export interface SeenProject {
  name?: string | null;
  description?: string | null;
}
export interface ProjectList {
  items: Project[];
}
export interface Quantization {
  scales: number[];
  zero_points: number[];
  channels: number;
  axis: number | null;
  real_first: (number | string)[];
  real_minimum: number | null;
  real_maximum: number | null;
}
/**
 * One run. `seconds` and `outputs` are those of the whole model, with the runtime's optimisations.
 */
export interface RunDocument {
  schema_version: 1;
  runtime: string;
  seed: number;
  dims: {
    [k: string]: number;
  };
  guessed_dims: string[];
  inputs: RunInput[];
  outputs: RunTensor[];
  seconds: number | null;
  first_non_finite: NonFinite | null;
  refused: RunRefusal | null;
  operators: RunOperator[];
  notes: string[];
}
/**
 * One tensor of a run. The figures are of its finite numbers, and null if it has none.
 *
 * `histogram` divides the range into equal bins. For a large tensor it counts a sample.
 */
export interface RunTensor {
  name: string;
  dtype: string;
  shape: number[];
  count: number;
  minimum: number | null;
  maximum: number | null;
  mean: number | null;
  zeros: number;
  nans: number;
  infinities: number;
  over_float16: number;
  histogram: number[];
}
/**
 * The runtime's own words. The rest is null if no single operator is the cause.
 */
export interface RunRefusal {
  id: string | null;
  name: string | null;
  op: string | null;
  message: string;
}
/**
 * `tensors` has each result by its position, and null for one that the model omits.
 */
export interface RunOperator {
  id: string;
  name: string;
  op: string;
  seconds: number | null;
  tensors: (RunTensor | null)[];
}
/**
 * One line of the answer. `done` is null while it waits its turn. The last has a result or an error.
 */
export interface RunEvent {
  done?: number | null;
  error?: string;
  run?: RunDocument;
  diff?: RunDiff;
  parents?: RunParents;
}
/**
 * For each tree, each box of the main graph with the scope that holds it.
 */
export interface RunParents {
  full: [string, string][];
  declared: [string, string][];
}
export interface SavedView {
  id: string;
  name: string;
  query: string;
  author: string | null;
  deletable: boolean;
}
export interface ScopesRequest {
  ids: string[];
  deep?: boolean;
}
export interface SearchResult {
  total: number;
  hits: Hit[];
}
export interface Setup {
  name: string;
  password: string;
  token: string;
}
export interface Share {
  id: string;
  author: string | null;
  expires: string;
  /**
   * While its author is disabled or absent, or may not share the model.
   */
  suspended: boolean;
  /**
   * Below the server's root. Only in the answer that creates it.
   */
  path: string | null;
}
export interface ShareSecret {
  secret: string;
}
export interface Shared {
  /**
   * The view that the link opens, with any prefix.
   */
  path: string;
}
export interface StartInfo {
  max_file_bytes: number;
  trash_days: number;
  examples: Example[];
  hub: boolean;
}
/**
 * `scopes` are the main graph's, each before those inside it. `architecture` is lines for people.
 */
export interface SummaryDocument {
  schema_version: 1;
  format: string;
  provenance: "file" | "derived" | "names";
  provenance_reason?: string;
  saved_as?: string;
  architecture: string[];
  symbols: string[];
  inputs: GraphOutput[];
  outputs: GraphOutput[];
  totals: GraphTotals;
  memory: SummaryMemory;
  scopes: SummaryScope[];
  lone_operators: Opscope_Bundle_Documents_Reports__SummaryOperator[];
  op_types: SummaryOperatorType[];
}
/**
 * A figure is null until its symbols are bound, and where none of it is known.
 */
export interface SummaryMemory {
  weight_bytes: number | string | null;
  constant_bytes: number | string;
  kv_cache_bytes: number | string | null;
  kv_cache_formula?: string;
  peak_activation_bytes: number | string | null;
  total_bytes: number | string | null;
  unsized: number;
  kv_cache_unsized: number;
  peak_operator: Opscope_Bundle_Documents_MemorySchema__SummaryOperator | null;
  peak_tensors: PeakTensor[];
}
export interface Opscope_Bundle_Documents_MemorySchema__SummaryOperator {
  id: string;
  name: string;
  op: string;
}
/**
 * `id` is that of the graph JSON. `parent` is null for a scope at the top of the main graph.
 */
export interface SummaryScope {
  variants?: GraphVariant[];
  indices?: GraphDifference[];
  uncompared?: string[];
  id: string;
  name: string;
  parent: string | null;
  origin: "declared" | "inferred" | "repeat" | "group";
  totals: GraphTotals;
}
/**
 * One with weights or MACs, beside scopes or at the top. It comes `after` that scope there.
 */
export interface Opscope_Bundle_Documents_Reports__SummaryOperator {
  id: string;
  name: string;
  op: string;
  parent: string | null;
  after: string | null;
  totals: GraphTotals;
}
export interface SummaryOperatorType {
  op: string;
  totals: GraphTotals;
}
export interface Tag {
  name: string;
  models: number;
}
export interface TensorDetails {
  tensor: Tensor;
  producer: Link | null;
  consumers: Link[];
  more_consumers?: number;
}
export interface Token {
  id: string;
  label: string;
  created: string;
  used: string | null;
  /**
   * Only in the answer that creates it.
   */
  secret: string | null;
}
export interface UserEdit {
  admin?: boolean | null;
  disabled?: boolean | null;
  password?: string | null;
}
/**
 * Statistics are over the finite values, and None if there are none.
 */
export interface WeightSummary {
  name: string;
  dtype: string | null;
  shape: number[];
  first: (number | string)[];
  minimum: number | null;
  maximum: number | null;
  mean: number | null;
  deviation: number | null;
  count: number;
  zeros: number;
  nans: number;
  infinities: number;
  histogram: number[];
  unscaled: string | null;
  quantization: Quantization | null;
}
