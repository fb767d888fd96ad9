const TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

export interface HttpError {
  status: number;
  message: string;
  errorCode?: string;
  headers?: Record<string, string>;
}

/** Thrown to turn a request down. The simulator lists each one in `refusals`. */
export class Refusal extends Error implements HttpError {
  override name = 'Refusal';
  constructor(
    message: string,
    readonly status = 400,
    readonly errorCode?: string,
  ) {
    super(message);
  }
}

export function refuseIf(condition: unknown, message: string, errorCode?: string): void {
  if (condition) throw new Refusal(message, 400, errorCode);
}

export const errorBody = ({ status, message, errorCode }: HttpError): { type: 'error'; error: object } => ({
  type: 'error',
  error: { type: TYPES[status] ?? 'api_error', message, ...(errorCode && { details: { error_code: errorCode } }) },
});
