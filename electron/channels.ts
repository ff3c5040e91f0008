export const CHOOSE_FOLDER = 'flock:choose-folder'
export const REQUEST = 'flock:request'
